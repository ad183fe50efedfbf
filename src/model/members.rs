//! The members of an object or a map.

use std::cmp::Ordering;
use std::fmt;

use super::Name;
use super::value::Value;

/// Sorted by name, each name once. Objects are parsed by the thousand and seldom changed, and a
/// list takes one allocation where a tree takes many.
#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Members(Vec<(Name, Value)>);

/// The order of strings. Most names differ in their first byte, which spares a call to compare all.
fn order(one: &str, other: &str) -> Ordering {
    one.bytes().next().cmp(&other.bytes().next()).then_with(|| one.cmp(other))
}

impl Members {
    fn position(&self, name: &str) -> Result<usize, usize> {
        self.0.binary_search_by(|(own, _)| order(own, name))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.position(name).ok().map(|at| &self.0[at].1)
    }

    pub fn get_mut(&mut self, name: &str) -> Option<&mut Value> {
        self.position(name).ok().map(|at| &mut self.0[at].1)
    }

    /// The member of this name, which is added as null where there is none.
    pub fn entry(&mut self, name: &str) -> &mut Value {
        let at = self.position(name).unwrap_or_else(|at| {
            self.0.insert(at, (name.into(), Value::Null));
            at
        });
        &mut self.0[at].1
    }

    pub fn insert(&mut self, name: &str, value: Value) {
        *self.entry(name) = value;
    }

    pub fn remove(&mut self, name: &str) -> Option<Value> {
        self.position(name).ok().map(|at| self.0.remove(at).1)
    }

    /// The values of each name that either has, in order.
    pub fn beside<'m>(&'m self, other: &'m Self) -> impl Iterator<Item = (&'m str, [Option<&'m Value>; 2])> {
        let mut sides = [self.iter().peekable(), other.iter().peekable()];
        std::iter::from_fn(move || {
            let name = sides.iter_mut().filter_map(|side| Some(side.peek()?.0)).min_by(|a, b| order(a, b))?;
            Some((name, sides.each_mut().map(|side| Some(side.next_if(|(own, _)| *own == name)?.1))))
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&str, &mut Value)> {
        self.0.iter_mut().map(|(name, value)| (name.as_str(), value))
    }
}

/// Of two members with one name, the later counts.
impl From<Vec<(Name, Value)>> for Members {
    fn from(mut members: Vec<(Name, Value)>) -> Self {
        if !members.is_sorted_by(|(one, _), (other, _)| order(one, other).is_lt()) {
            // Sorting keeps the order of namesakes, and `dedup_by` the first of them.
            members.reverse();
            members.sort_by(|(one, _), (other, _)| order(one, other));
            members.dedup_by(|(one, _), (other, _)| one == other);
        }
        members.shrink_to_fit();
        Self(members)
    }
}

impl<N: Into<Name>> FromIterator<(N, Value)> for Members {
    fn from_iter<I: IntoIterator<Item = (N, Value)>>(members: I) -> Self {
        members.into_iter().map(|(name, value)| (name.into(), value)).collect::<Vec<_>>().into()
    }
}

impl IntoIterator for Members {
    type Item = (Name, Value);
    type IntoIter = std::vec::IntoIter<(Name, Value)>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl fmt::Debug for Members {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_are_sorted_and_the_later_of_two_namesakes_counts() {
        let listed = [("b", "first"), ("a", "only"), ("b", "last")];
        let mut members: Members =
            listed.into_iter().map(|(name, text)| (name, Value::string(text))).collect();
        members.insert("ab", Value::string("added"));
        let texts: Vec<_> = members.iter().map(|(name, value)| (name, value.as_str().unwrap())).collect();
        assert_eq!(texts, [("a", "only"), ("ab", "added"), ("b", "last")]);
    }
}
