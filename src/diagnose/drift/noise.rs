//! Sorts the differences of one object into real changes and noise. In doubt, a change is real.

use super::message::Altered;
use super::next_apply::{Next, Outlook};
use super::siblings::Siblings;
use super::versions::{Source, Versions};
use crate::compare::spelling;
use crate::compare::{Difference, DifferenceKind, compatible, differences};
use crate::diagnose::Context;
use crate::knowledge::{Fact, FactKind};
use crate::model::drift::NoiseKind;
use crate::model::schema::Shape;
use crate::model::{AttrPath, Cause, Change, Object, Step, Value};

pub struct Sifter<'a, 'w> {
    pub context: &'a Context<'w>,
    pub versions: &'a Versions<'w>,
    pub siblings: &'a Siblings<'w>,
    pub outlook: &'a Outlook<'a, 'w>,
}

#[derive(Default)]
pub struct Sifted {
    pub real: Vec<Altered>,
    pub noise: Vec<(NoiseKind, AttrPath)>,
    /// Why all that is called real may still be noise.
    pub doubt: Option<&'static str>,
}

impl Sifter<'_, '_> {
    pub fn sift(&self) -> Sifted {
        let Versions { before, after, .. } = self.versions;
        let found = differences(&AttrPath::default(), before, after).into_iter().flat_map(split);
        let mut sifted = Sifted::default();
        let mut real = Vec::new();
        for difference in found.filter(|difference| !self.is_unknowable(difference)) {
            match self.kind_of(&difference) {
                Some(kind) => sifted.noise.push((kind, difference.path)),
                None => real.push(difference),
            }
        }
        let filled = self.filled_by_siblings(&real);
        for (difference, is_filled) in real.into_iter().zip(filled) {
            match is_filled {
                true => sifted.noise.push((NoiseKind::Sibling, difference.path)),
                false => sifted.real.push(self.altered(&difference)),
            }
        }
        let unseen = self.versions.changed_unseen().iter();
        sifted.real.extend(unseen.map(|path| Altered::new(path.clone(), Value::Withheld, Value::Withheld)));
        let may_be_filled = |altered: &Altered| self.has_fact(FactKind::FilledBySibling, &altered.path);
        if !self.siblings.are_visible() && sifted.real.iter().all(may_be_filled) {
            sifted.doubt = Some("another resource may have set this; the state or plan JSON would tell");
        }
        sifted
    }

    fn has_fact(&self, kind: FactKind, path: &AttrPath) -> bool {
        self.context.fact(self.versions.address, kind, path).is_some()
    }

    /// One source withholds what the other shows.
    fn is_unknowable(&self, difference: &Difference) -> bool {
        let hidden = |value: &Value| matches!(value, Value::Withheld | Value::Unknown);
        !matches!(self.versions.source, Source::Refresh(_))
            && (hidden(difference.before) || hidden(difference.after))
    }

    fn kind_of(&self, difference: &Difference) -> Option<NoiseKind> {
        let path = &difference.path;
        Some(if self.is_emptiness(difference) {
            NoiseKind::Empty
        } else if difference.kind == DifferenceKind::Reordered && self.is_unordered(difference) {
            NoiseKind::Order
        } else if let Some(kind) = self.inside_document(difference) {
            kind
        } else if self.is_respelled(difference) {
            NoiseKind::Layout
        } else if self.has_fact(FactKind::Counter, path) {
            NoiseKind::Counter
        } else if (self.has_fact(FactKind::Mirror, path) && self.is_repeated(difference))
            || self.is_former_or_new_default(difference)
        {
            NoiseKind::Mirror
        } else if self.is_unrecorded(difference) || self.is_first_read(difference) {
            NoiseKind::Unrecorded
        } else if self.is_applied(difference) {
            NoiseKind::Applied
        } else {
            return None;
        })
    }

    /// Whether a side has the object that should hold `path`, without that member.
    fn is_absent(&self, path: &AttrPath) -> bool {
        let parent = path.prefix(path.len().saturating_sub(1));
        [&self.versions.before, &self.versions.after].iter().any(|side| {
            let holder = side.at(&parent);
            (holder.is_null() || matches!(holder, Value::Object(_))) && side.get(path).is_none()
        })
    }

    fn is_emptiness(&self, Difference { path, before, after, kind }: &Difference) -> bool {
        // A tag that comes or goes is a change, whatever its text.
        let is_entry = matches!(path.steps().last(), Some(Step::Key(_)))
            && (before.as_str().is_some() || after.as_str().is_some())
            && self.is_absent(path);
        let is_element = matches!(kind, DifferenceKind::ElementAdded | DifferenceKind::ElementRemoved);
        let is_blank = |value: &Value| is_blank(value) || (!self.versions.is_exact() && value.is_zero());
        !is_entry && !is_element && is_blank(before) && is_blank(after)
    }

    /// The API spells it another way, and the provider sees nothing to put back.
    fn is_respelled(&self, Difference { path, before, after, .. }: &Difference) -> bool {
        let quirk = || self.context.quirk(self.versions.address, path, |_| [*after, *before]);
        let is_known =
            || quirk().is_some_and(|(it, _)| it.cause == Cause::EquivalentValue && it.doubt.is_none());
        !before.is_empty()
            && !after.is_empty()
            && (spelling(before, after).is_some() || is_known())
            && self.outlook.leaves_alone(path)
    }

    /// Terraform writes a set in one fixed order, so in its JSON equal elements move only in a list.
    fn is_unordered(&self, Difference { path, before, after, .. }: &Difference) -> bool {
        fn sorted(list: &Value) -> Vec<&Value> {
            let mut elements: Vec<&Value> = list.elements().iter().collect();
            elements.sort();
            elements
        }
        if self.has_fact(FactKind::Unordered, path) || self.outlook.leaves_alone(path) {
            return true;
        }
        match self.context.field(self.versions.address, path) {
            Some(field) => field.shape == Shape::Set,
            None if matches!(self.versions.source, Source::Refresh(_)) => sorted(before) != sorted(after),
            None => !self.versions.is_exact() || sorted(before) != sorted(after),
        }
    }

    fn inside_document(&self, difference: &Difference) -> Option<NoiseKind> {
        let (before, after) = (difference.before.embedded_json()?, difference.after.embedded_json()?);
        if before == after {
            return Some(NoiseKind::Layout);
        }
        // Only the provider knows whether order or an empty member matters in its documents.
        let inside = differences(&difference.path, &before, &after);
        let is_slight =
            |inner: &Difference| matches!(inner.kind, DifferenceKind::Reordered | DifferenceKind::Emptiness);
        (inside.iter().all(is_slight) && self.outlook.leaves_alone(&difference.path))
            .then_some(NoiseKind::Layout)
    }

    /// A copy can also hold what its original does not, such as a provider's default tags.
    fn is_repeated(&self, Difference { path, before, after, .. }: &Difference) -> bool {
        let (copy, inner) = (path.first_name(), AttrPath(path.steps()[1..].to_vec()));
        let in_original = |object: &Value, wanted: &Value| {
            object.members().any(|(name, value)| name != copy && value.get(&inner) == Some(wanted))
        };
        let was_never_filled =
            self.versions.is_exact() && self.versions.before.member(copy).is_none_or(Value::is_null);
        was_never_filled
            || match after {
                Value::Null => in_original(&self.versions.before, before),
                _ => in_original(&self.versions.after, after),
            }
    }

    /// After the provider's default tags are edited, a refresh moves a tag into or out of the resource's
    /// own. The attribute that holds both shows that the object has kept it.
    fn is_former_or_new_default(&self, Difference { path, before, after, .. }: &Difference) -> bool {
        let [own, entry @ Step::Key(_)] = path.steps() else { return false };
        let Versions { address, .. } = self.versions;
        let Some(names) = self.context.any_table(address).and_then(|table| table.provider_defaults) else {
            return false;
        };
        let kept = if after.is_null() { *before } else { *after };
        let has_it = |side: &Value| side.member(names.merged).and_then(|all| all.step(entry)) == Some(kept);
        own.name() == Some(names.argument)
            && kept.as_str().is_some()
            && has_it(&self.versions.before)
            && has_it(&self.versions.after)
    }

    /// An attribute that only one version of the provider has. A state in text leaves nulls out,
    /// so there a missing attribute is a null one.
    fn is_unrecorded(&self, Difference { path, .. }: &Difference) -> bool {
        let workspace = self.context.workspace;
        let spans_versions = !matches!(self.versions.source, Source::Refresh(_))
            && self.versions.printed().is_none()
            && workspace.states.iter().all(|state| !state.partial);
        let is_attribute = matches!(path.steps().last(), Some(Step::Attr(_)))
            && !path.steps().iter().any(|step| matches!(step, Step::Key(_)));
        spans_versions && is_attribute && self.is_absent(path)
    }

    /// A refresh fills in the attributes that a newer provider brought. The plan shows them as null
    /// before, like any other, so something else must show that they had never been read.
    fn is_first_read(&self, Difference { path, before, after, .. }: &Difference) -> bool {
        let address = self.versions.address;
        let is_default = |fact: &Fact| fact.gives(after);
        let lacks_it = |stored: &Object| {
            stored.attributes.raw_text().is_some()
                && stored.attributes.peek().member(path.first_name()).is_none()
        };
        before.is_null()
            && matches!(path.steps().last(), Some(Step::Attr(_)))
            && !self.outlook.changes(path)
            && (self.outlook.is_read_only(path)
                || self.context.fact(address, FactKind::AddedDefault, path).is_some_and(is_default)
                || self.context.workspace.object(address).is_some_and(lacks_it))
    }

    /// The newer state holds what Terraform was asked for, so an apply put it there.
    fn is_applied(&self, Difference { path, before, after, .. }: &Difference) -> bool {
        matches!(self.versions.source, Source::States { .. })
            && self.outlook.next(path, before, after) == Next::Matches
    }

    fn filled_by_siblings(&self, real: &[Difference]) -> Vec<bool> {
        let Versions { address, .. } = self.versions;
        let fact = |path| self.context.fact(address, FactKind::FilledBySibling, path);
        let held: Vec<bool> = (real.iter())
            .map(|difference| {
                let known = fact(&difference.path);
                // What a sibling adds and this resource takes away again is a fight worth seeing.
                !self.outlook.changes(&difference.path)
                    && (known.is_some() || !self.outlook.is_set(&difference.path))
                    && self.siblings.account_for(self.versions, difference, known)
            })
            .collect();
        // Attaching one object to another also fills in values that neither was given.
        let is_link = |difference: &Difference| {
            difference.path.last_name().ends_with("_id")
                || (difference.path.len() == 2 && difference.after.as_str().is_some())
        };
        let links: Vec<_> = (real.iter().zip(&held))
            .filter(|(difference, held)| **held && is_link(difference))
            .filter_map(|(difference, _)| fact(&difference.path))
            .collect();
        let comes_along = |difference: &Difference| {
            difference.path.len() == 1
                && difference.before.is_empty()
                && links.iter().any(|fact| fact.covers(&difference.path))
        };
        real.iter().zip(held).map(|(difference, held)| held || comes_along(difference)).collect()
    }

    fn altered(&self, difference: &Difference) -> Altered {
        let Versions { before, after, .. } = self.versions;
        let mut altered =
            Altered::new(difference.path.clone(), difference.before.clone(), difference.after.clone());
        let parent = difference.path.prefix(difference.path.len().saturating_sub(1));
        if matches!(difference.path.steps().last(), Some(Step::Index(_))) {
            altered.argument = Some((parent.clone(), after.at(&parent).clone()));
            altered.path = parent;
        } else if !parent.is_empty() && difference.path.last_name().eq_ignore_ascii_case("value") {
            // Whether the value of a pair is a secret depends on the name beside it.
            let mut earlier = if difference.after.is_null() { before } else { after }.at(&parent).clone();
            if let Value::Object(members) = &mut earlier {
                members.insert(difference.path.last_name(), difference.before.clone());
                altered.shown = (parent.clone(), [earlier, after.at(&parent).clone()]);
            }
        }
        let is_whole = |(path, value): &(AttrPath, Value)| {
            let hides = |change: &Change| {
                change.unindexed.iter().any(|hidden| path.overlaps(hidden))
                    || change.inexact.iter().any(|hidden| hidden.starts_with(path))
            };
            !value.any(&|inner| *inner == Value::Withheld) && !self.versions.printed().is_some_and(hides)
        };
        altered.argument = altered.argument.take().filter(is_whole);
        altered
    }
}

/// A collection that fills up or empties is as many differences as it has entries.
fn split(difference: Difference) -> Vec<Difference> {
    let Difference { path, before, after, kind } = &difference;
    let (whole, of_element) = match kind {
        DifferenceKind::Added => (*after, DifferenceKind::ElementAdded),
        DifferenceKind::Removed => (*before, DifferenceKind::ElementRemoved),
        _ => return vec![difference],
    };
    let is_added = *kind == DifferenceKind::Added;
    let part = |path, value, kind| {
        let (before, after) = if is_added { (&Value::Null, value) } else { (value, &Value::Null) };
        Difference { path, before, after, kind }
    };
    match whole {
        Value::Object(_) if !path.is_empty() => {
            whole.members().map(|(name, value)| part(path.child(name), value, *kind)).collect()
        }
        Value::List(elements) if !is_blank(whole) => {
            elements.iter().enumerate().map(|(at, value)| part(path.element(at), value, of_element)).collect()
        }
        _ => vec![difference],
    }
}

/// Nothing, or what the legacy provider SDK stores for nothing: a zero, or one block of zeros.
fn is_blank(value: &Value) -> bool {
    match value {
        Value::List(elements) => match &elements[..] {
            [block @ Value::Object(_)] => block.members().all(|(_, member)| is_blank(member)),
            elements => elements.is_empty(),
        },
        Value::String(text) => text.is_empty(),
        _ => compatible(value, &Value::Null),
    }
}

/// Whether two JSON texts differ only where one has a null member and the other `{}` or `[]`.
/// That is nearly all the drift of a large plan, and this finds it without parsing.
pub fn differs_only_in_emptiness(before: &str, after: &str) -> bool {
    let (mut old, mut new) = (before.as_bytes(), after.as_bytes());
    loop {
        let same = common_start(old, new);
        if same == old.len() && same == new.len() {
            return true;
        }
        // A quote straight after a letter ends a string, so what follows is not inside one.
        let follows_name =
            matches!(old[..same].trim_ascii_end(), [.., last, b'"', b':'] if last.is_ascii_alphanumeric());
        match (after_emptiness(&old[same..]), after_emptiness(&new[same..])) {
            (Some(old_rest), Some(new_rest)) if follows_name => (old, new) = (old_rest, new_rest),
            _ => return false,
        }
    }
}

/// How many bytes both start with.
fn common_start(one: &[u8], other: &[u8]) -> usize {
    const STRIDE: usize = 16;
    let strides = one.as_chunks::<STRIDE>().0.iter().zip(other.as_chunks::<STRIDE>().0);
    let same = STRIDE * strides.take_while(|(one, other)| one == other).count();
    same + one[same..].iter().zip(&other[same..]).take_while(|(one, other)| one == other).count()
}

fn after_emptiness(json: &[u8]) -> Option<&[u8]> {
    [&b"null"[..], b"{}", b"[]"].into_iter().find_map(|empty| json.strip_prefix(empty))
}

#[cfg(test)]
mod tests {
    use super::differs_only_in_emptiness as is_noise;

    #[test]
    fn null_against_empty_is_seen_in_the_text() {
        assert!(is_noise(r#"{"a":null,"b":[{"c": null}]}"#, r#"{"a":{},"b":[{"c": []}]}"#));
    }

    #[test]
    fn nothing_else_passes_for_it() {
        for (before, after) in [
            (r#"{"a":null,"b":1}"#, r#"{"a":{},"b":2}"#),
            (r#"{"a":null}"#, r#"{"a":[1]}"#),
            (r#"{"a":"null"}"#, r#"{"a":"{}"}"#),
            (r#"{"a":":null"}"#, r#"{"a":":[]"}"#),
            (r#"{"a":"{\"b\":null}"}"#, r#"{"a":"{\"b\":{}}"}"#),
        ] {
            assert!(!is_noise(before, after), "{before} against {after}");
        }
    }
}
