//! Evaluates the configuration with some edits made, to see which needs they meet and what else they change.

use std::cell::{Cell, OnceCell};

use super::needs::Need;
use crate::compare::{DifferenceKind, agrees, differences, grants};
use crate::eval::solve::Wish;
use crate::eval::survey::Reader;
use crate::eval::{Evaluated, Evaluator};
use crate::fix::context::FixContext;
use crate::fix::text::{Edit, apply};
use crate::input::config::read_patched;
use crate::model::{Address, AttrPath, Map, Value};

/// Values that are evaluated in all trials together, with each trial's reading counted as some more.
const MOST_VALUES: usize = 1_000_000;
const COST_OF_READING: usize = 500;

#[derive(Clone, PartialEq, Eq)]
pub enum Failure {
    /// What it would change too, in words.
    Harms(String),
    NoEffect,
    TooMany,
}

pub struct Trials<'s, 'w> {
    context: &'s FixContext<'w>,
    needs: &'s [Need<'w>],
    by_address: Map<&'w Address, Vec<usize>>,
    before: OnceCell<Map<(Reader, String), Evaluated>>,
    spent: Cell<usize>,
}

fn survey(evaluator: &Evaluator) -> Map<(Reader, String), Evaluated> {
    evaluator.survey().into_iter().map(|(reader, name, value)| ((reader, name), value)).collect()
}

/// The text of all that goes into a value, which tells whether one that cannot be worked out has changed.
fn ingredients<'c>(evaluator: &Evaluator<'c>, value: &Evaluated) -> Vec<&'c str> {
    evaluator.provenance(value).constants().map(|span| evaluator.config.source(span)).collect()
}

impl<'s, 'w> Trials<'s, 'w> {
    pub fn new(context: &'s FixContext<'w>, needs: &'s [Need<'w>]) -> Self {
        let mut by_address: Map<_, Vec<usize>> = Map::default();
        needs
            .iter()
            .enumerate()
            .for_each(|(position, need)| by_address.entry(need.address).or_default().push(position));
        Self { context, needs, by_address, before: OnceCell::new(), spent: Cell::new(0) }
    }

    /// Whether each need is met, where nothing else is harmed.
    pub fn run<'e>(&self, edits: impl Iterator<Item = &'e Edit>) -> Result<Vec<bool>, Failure> {
        let (context, original) = (self.context, self.context.evaluator());
        if self.spent.get() > MOST_VALUES {
            return Err(Failure::TooMany);
        }
        let files = apply(context.config, edits).ok_or(Failure::NoEffect)?;
        let before = self.before.get_or_init(|| survey(original));
        self.spent.set(self.spent.get() + before.len() + COST_OF_READING);
        let config =
            read_patched(context.config, files.into_iter().map(|file| (file.path, file.text)).collect())
                .ok_or(Failure::NoEffect)?;
        let revised = original.revised(&config);
        let met: Vec<bool> = self.needs.iter().map(|need| need.is_met(context, &revised)).collect();
        let after = survey(&revised);
        let keys = before.keys().chain(after.keys().filter(|key| !before.contains_key(*key)));
        let harmed = keys.filter(|key| {
            let (old, new) = (before.get(*key), after.get(*key));
            let [was, is] = [old, new].map(|value| value.map(Evaluated::partial).unwrap_or_default());
            let is_unseen = old.zip(new).is_some_and(|(old, new)| {
                old.gap().is_some() && was == is && ingredients(original, old) != ingredients(&revised, new)
            });
            match key {
                // The entry with no name stands for the instance itself.
                (_, name) if name.is_empty() => old.is_none() || new.is_none(),
                (Reader::Instance(address), name) if is_unseen => {
                    !self.is_needed(address, &AttrPath::attr(name), &met)
                }
                (Reader::Instance(address), name) => {
                    was != is && !self.is_welcome(address, name, [old, new], &met)
                }
                (Reader::Other(_), _) => is_unseen || was != is,
            }
        });
        let name = |(reader, name): &(Reader, String)| match reader {
            Reader::Instance(address) if name.is_empty() => format!("whether there is a {address}"),
            Reader::Instance(address) => format!("`{name}` of {address}"),
            Reader::Other(words) => words.clone(),
        };
        harmed.map(name).min().map_or(Ok(met), |other| Err(Failure::Harms(other)))
    }

    fn is_needed(&self, address: &Address, path: &AttrPath, met: &[bool]) -> bool {
        self.by_address
            .get(address)
            .into_iter()
            .flatten()
            .any(|&need| met[need] && self.needs[need].path.shares_names(path))
    }

    /// Whether an argument changes only where that is needed, or else towards the object and against nobody's wish.
    fn is_welcome(
        &self,
        address: &Address,
        name: &str,
        [old, new]: [Option<&Evaluated>; 2],
        met: &[bool],
    ) -> bool {
        let (top, object) = (AttrPath::attr(name), self.context.before(address));
        if self.context.config.resource(address).is_some_and(|resource| resource.ignores(&top))
            && !object.is_null()
        {
            return true;
        }
        let has = |value: Option<&Evaluated>, element: &Value| {
            value.is_some_and(|value| Wish::Gain(element.clone()).is_granted_by(value))
        };
        let elements = object.at(&top).elements();
        let keeps_elements =
            elements.len() < 2 || elements.iter().all(|element| has(new, element) || !has(old, element));
        let [was, is] = [old, new].map(|value| value.map(Evaluated::partial).unwrap_or_default());
        let follows_another =
            || old.is_some_and(|old| self.context.evaluator().provenance(old).reads().next().is_some());
        let is_welcome = |change: &crate::compare::Difference| {
            let real = object.at(&change.path);
            let was_meant = !agrees(change.before, real) && !follows_another();
            change.kind == DifferenceKind::Emptiness
                || self.is_needed(address, &change.path, met)
                || (!object.is_null()
                    && !change.after.has_unknown()
                    && grants(real, change.after)
                    && !was_meant)
        };
        keeps_elements && differences(&top, &was, &is).iter().all(is_welcome)
    }
}
