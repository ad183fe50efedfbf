//! The objects that a reply may be about, indexed by the values that they hold.

use super::values::texts;
use crate::knowledge::api::ApiMapping;
use crate::model::{Address, Map, Set, Value};

/// A value that more objects than this share tells none of them from the others.
const MAX_HOLDERS: usize = 16;

pub struct Subject<'a> {
    pub address: &'a Address,
    /// As the provider stored them.
    pub attributes: &'a Value,
    pub mappings: Vec<&'a ApiMapping>,
}

pub struct Subjects<'a> {
    all: Vec<Subject<'a>>,
    /// In lower case, by the whole id and by its last part.
    by_id: Map<String, Vec<usize>>,
    by_value: Map<String, Vec<usize>>,
    /// Every mapping that any of them has.
    pub mappings: Vec<&'a ApiMapping>,
}

impl<'a> Subject<'a> {
    pub fn id(&self) -> Option<&'a str> {
        self.attributes.member("id")?.scalar_text().filter(|id| !id.is_empty())
    }

    pub fn has_mapping(&self, mapping: &ApiMapping) -> bool {
        self.mappings.iter().any(|own| std::ptr::eq(*own, mapping))
    }
}

pub fn last_part(id: &str) -> &str {
    id.rsplit('/').next().unwrap_or(id)
}

impl<'a> Subjects<'a> {
    pub fn new(all: Vec<Subject<'a>>) -> Self {
        let (mut by_id, mut by_value) = (Map::default(), Map::default());
        let (mut mappings, mut seen) = (Vec::new(), Set::default());
        for (position, subject) in all.iter().enumerate() {
            let add = |index: &mut Map<String, Vec<usize>>, text: &str| {
                let holders = index.entry(text.to_lowercase()).or_default();
                if holders.last() != Some(&position) && holders.len() <= MAX_HOLDERS {
                    holders.push(position);
                }
            };
            subject.id().into_iter().flat_map(|id| [id, last_part(id)]).for_each(|id| add(&mut by_id, id));
            let short = texts(subject.attributes).into_iter().filter(|text| (1..400).contains(&text.len()));
            short.for_each(|text| add(&mut by_value, text));
            mappings
                .extend(subject.mappings.iter().filter(|mapping| seen.insert(std::ptr::from_ref(**mapping))));
        }
        Self { all, by_id, by_value, mappings }
    }

    pub fn any(&self) -> bool {
        !self.all.is_empty()
    }

    /// The objects whose id is, or ends in, one of these.
    pub fn with_id<'t>(&self, texts: impl IntoIterator<Item = &'t str>) -> Vec<&Subject<'a>> {
        self.look_up(&[&self.by_id], texts)
    }

    /// The objects that hold one of these anywhere.
    pub fn holding<'t>(&self, texts: impl IntoIterator<Item = &'t str>) -> Vec<&Subject<'a>> {
        self.look_up(&[&self.by_id, &self.by_value], texts)
    }

    fn look_up<'t>(
        &self,
        indexes: &[&Map<String, Vec<usize>>],
        texts: impl IntoIterator<Item = &'t str>,
    ) -> Vec<&Subject<'a>> {
        let mut positions: Vec<usize> = Vec::new();
        for text in texts.into_iter().map(str::to_lowercase) {
            let holders = indexes.iter().filter_map(|index| index.get(&text));
            positions.extend(holders.filter(|holders| holders.len() <= MAX_HOLDERS).flatten());
        }
        positions.sort_unstable();
        positions.dedup();
        positions.into_iter().map(|position| &self.all[position]).collect()
    }
}

/// The candidate with the highest score, unless another has it too.
pub fn sole_best<T, S: Ord>(scored: impl IntoIterator<Item = (S, T)>) -> Option<T> {
    let mut scored: Vec<(S, T)> = scored.into_iter().collect();
    scored.sort_by(|(left, _), (right, _)| left.cmp(right));
    let (score, best) = scored.pop()?;
    scored.last().is_none_or(|(second, _)| *second < score).then_some(best)
}
