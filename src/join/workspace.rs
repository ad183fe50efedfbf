//! Everything that the inputs show of one root module, with look-ups by address.

use std::borrow::Borrow;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use crate::model::config::{Configuration, Resource};
use crate::model::reply::SavedReply;
use crate::model::schema::{Field, Schemas};
use crate::model::tool::{Program, Tool};
use crate::model::traffic::Log;
use crate::model::transcript::{Event, Failure, Transcript};
use crate::model::{Address, Change, Map, Object, Place, Plan, State, Version};
use crate::support::parallel::MANY_OBJECTS;

#[derive(Debug, Default)]
pub struct Workspace {
    /// Set only where a report has several.
    pub name: Option<String>,
    /// What it is called among several, and by a waiver even where it is alone.
    pub title: String,
    /// The fullest form of the run's plan.
    pub plan: Option<Plan>,
    /// The other forms of the same plan. They can hold secrets that the fullest does not mark.
    pub other_forms: Vec<Plan>,
    /// The oldest first.
    pub states: Vec<State>,
    /// Read from source files. See [`Workspace::configuration`] for rules that need no spans.
    pub sources: Option<Arc<Configuration>>,
    /// The same before the change under review.
    pub base: Option<Arc<crate::model::base::Base>>,
    pub schemas: Arc<Schemas>,
    pub terminal: Vec<Transcript>,
    pub logs: Vec<Log>,
    pub replies: Vec<SavedReply>,
    pub index: Index,
}

/// Positions by address. Deposed objects are left out.
#[derive(Debug, Default)]
pub struct Index {
    changes: Map<Address, usize>,
    drift: Map<Address, usize>,
    data_sources: Map<Address, usize>,
    left_out: Map<Address, usize>,
    /// One for each state.
    objects: Vec<Map<Address, usize>>,
    /// The transcript, then the event.
    events: Map<Address, Vec<(usize, usize)>>,
    instances: OnceLock<Map<Block, Vec<Address>>>,
}

/// An address that stands for its block, and can be looked up by [`Address::block`].
#[derive(Debug, Eq)]
struct Block(Address);

impl PartialEq for Block {
    fn eq(&self, other: &Self) -> bool {
        self.0.block() == other.0.block()
    }
}

impl Hash for Block {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.block().hash(state);
    }
}

impl Borrow<str> for Block {
    fn borrow(&self) -> &str {
        self.0.block()
    }
}

impl Workspace {
    /// Call this once the inputs are in place.
    pub(super) fn build_index(&mut self) {
        let of_changes =
            |list: &[Change]| positions(list.iter().map(|change| (&change.address, &change.deposed)));
        let of_objects =
            |list: &[Object]| positions(list.iter().map(|object| (&object.address, &object.deposed)));
        let mut index = Index {
            changes: of_changes(self.changes()),
            drift: of_changes(self.drift()),
            data_sources: of_objects(self.data_sources()),
            left_out: of_objects(self.left_out()),
            objects: self.states.iter().map(|state| of_objects(&state.objects)).collect(),
            ..Index::default()
        };
        for (number, transcript) in self.transcripts().enumerate() {
            for (position, event) in transcript.events.iter().enumerate() {
                index.events.entry(event.address.clone()).or_default().push((number, position));
            }
        }
        self.index = index;
    }

    fn by_block(&self) -> &Map<Block, Vec<Address>> {
        let index = &self.index;
        index.instances.get_or_init(|| {
            let mut by_block: Map<Block, Vec<Address>> = Map::default();
            by_block.reserve(index.changes.len());
            let planned = index.changes.keys().chain(index.data_sources.keys()).chain(index.left_out.keys());
            for address in planned.chain(index.objects.iter().flat_map(Map::keys)).chain(index.events.keys())
            {
                by_block.entry(Block(address.clone())).or_default().push(address.clone());
            }
            for instances in by_block.values_mut() {
                instances.sort();
                instances.dedup();
            }
            by_block
        })
    }

    /// The unit or project that a wrapper printed it under.
    pub fn unit(&self) -> Option<&str> {
        let planned = self.plan.as_ref().and_then(|plan| plan.unit.as_deref());
        planned.or_else(|| self.terminal.iter().find_map(|transcript| transcript.unit.as_deref()))
    }

    /// The program that made the inputs. A state may be from an older version than the one in use.
    pub fn tool(&self) -> Tool {
        let runs = self.plan_forms().map(|plan| plan.tool).chain(self.transcripts().map(|run| run.tool));
        let stored = self
            .states
            .iter()
            .map(|state| state.tool.program)
            .chain(self.sources.iter().map(|config| config.settings.program));
        let program = stored.max().unwrap_or_default();
        let tool = runs.fold(Tool::default(), Tool::or);
        if tool.program > Program::ProbablyTerraform {
            tool
        } else {
            tool.or(Tool { program, version: None })
        }
    }

    /// `terraform` or `tofu`.
    pub fn command(&self) -> &'static str {
        self.tool().program.command()
    }

    /// Where the inputs show a failure of this kind.
    pub fn failure(&self, kind: Failure) -> Option<Place> {
        self.transcripts()
            .flat_map(|run| &run.failures)
            .find(|(shown, _)| *shown == kind)
            .map(|(_, place)| *place)
    }

    pub fn changes(&self) -> &[Change] {
        self.plan.as_ref().map_or(&[], |plan| &plan.changes)
    }

    /// Whether it is worth a second thread.
    pub fn is_large(&self) -> bool {
        self.changes().len() + self.states.iter().map(|state| state.objects.len()).sum::<usize>()
            > MANY_OBJECTS
    }

    pub fn drift(&self) -> &[Change] {
        self.plan.as_ref().map_or(&[], |plan| &plan.drift)
    }

    pub fn data_sources(&self) -> &[Object] {
        self.plan.as_ref().map_or(&[], |plan| &plan.data_sources)
    }

    pub fn left_out(&self) -> &[Object] {
        self.plan.as_ref().map_or(&[], |plan| &plan.left_out)
    }

    pub fn change(&self, address: &Address) -> Option<&Change> {
        self.changes().get(*self.index.changes.get(address)?)
    }

    pub fn drift_of(&self, address: &Address) -> Option<&Change> {
        self.drift().get(*self.index.drift.get(address)?)
    }

    /// A data source's result as this plan read it.
    pub fn data_source(&self, address: &Address) -> Option<&Object> {
        self.data_sources().get(*self.index.data_sources.get(address)?)
    }

    /// The object in the state at this position of `states`.
    pub fn object_in(&self, state: usize, address: &Address) -> Option<&Object> {
        self.states[state].objects.get(*self.index.objects.get(state)?.get(address)?)
    }

    /// The object in the newest state that speaks of it. A plan's `before` is newer still.
    pub fn object(&self, address: &Address) -> Option<&Object> {
        if let Some(&position) = self.index.left_out.get(address) {
            return self.left_out().get(position);
        }
        for (position, state) in self.states.iter().enumerate().rev() {
            let found = self.object_in(position, address);
            if found.is_some() || !state.partial {
                return found;
            }
        }
        None
    }

    /// Every instance of a block (see [`Address::block`]) that any input names, in order.
    pub fn instances(&self, block: &str) -> &[Address] {
        self.by_block().get(block).map_or(&[], Vec::as_slice)
    }

    /// Every instance that any input names, in no order.
    pub fn addresses(&self) -> impl Iterator<Item = &Address> {
        self.by_block().values().flatten()
    }

    /// What Terraform said, on the terminal and in logs.
    pub fn transcripts(&self) -> impl Iterator<Item = &Transcript> {
        self.terminal.iter().chain(self.logs.iter().map(|log| &log.transcript))
    }

    /// The progress lines about one instance.
    pub fn events(&self, address: &Address) -> impl Iterator<Item = &Event> {
        let positions = self.index.events.get(address).into_iter().flatten();
        positions.filter_map(|&(transcript, event)| self.transcripts().nth(transcript)?.events.get(event))
    }

    pub fn outline(&self) -> Option<&Configuration> {
        self.plan.as_ref()?.outline.as_ref()
    }

    /// The source files, or else the plan's outline of them.
    pub fn configuration(&self) -> Option<&Configuration> {
        self.sources.as_deref().or(self.outline())
    }

    /// The source files where they declare this resource, or else the outline where that does:
    /// a module that is not installed is still in the outline.
    pub fn configuration_of(&self, address: &Address) -> Option<&Configuration> {
        [self.sources.as_deref(), self.outline()]
            .into_iter()
            .flatten()
            .find(|found| found.resource(address).is_some())
    }

    pub fn declaration(&self, address: &Address) -> Option<&Resource> {
        self.configuration_of(address)?.resource(address)
    }

    pub fn schema(&self, address: &Address) -> Option<&Field> {
        self.schemas.of(address)
    }

    /// The provider's source without its host, or its bare name, where an input gives either.
    pub fn provider(&self, address: &Address) -> Option<&str> {
        let planned = || self.change(address).or_else(|| self.drift_of(address))?.provider.as_deref();
        let required = || {
            let config = self.configuration()?;
            let module = config.module(address.module()).unwrap_or(&config.root);
            module.required_providers.get(address.implied_provider())?.source.as_deref()
        };
        planned().or_else(|| self.object(address)?.provider.as_deref()).or_else(required)
    }

    /// The version that serves this resource, where an input shows exactly one.
    pub fn provider_version(&self, address: &Address) -> Option<Version> {
        self.version_of_provider(self.provider(address).unwrap_or(address.implied_provider()))
    }

    /// From what ran, or else the lock file, or else a constraint that pins one release.
    pub fn version_of_provider(&self, provider: &str) -> Option<Version> {
        let is_it = |other: &str| short_name(other) == short_name(provider);
        let seen = self.transcripts().flat_map(|transcript| &transcript.provider_versions);
        let locked = self
            .sources
            .iter()
            .flat_map(|config| &config.locked_providers)
            .map(|(name, locked)| (name, &locked.version));
        let pinned = [self.sources.as_deref(), self.outline()]
            .into_iter()
            .flatten()
            .flat_map(|config| &config.root.required_providers)
            .filter(|(name, required)| is_it(required.source.as_deref().unwrap_or(name)))
            .filter_map(|(_, required)| Version::pinned_by(required.constraint.as_deref()?));
        let named = seen.map(|(name, version)| (name, version)).chain(locked).filter(|(name, _)| is_it(name));
        named.map(|(_, version)| *version).chain(pinned).next()
    }
}

fn positions<'a>(entries: impl Iterator<Item = (&'a Address, &'a Option<String>)>) -> Map<Address, usize> {
    let mut positions = Map::default();
    positions.reserve(entries.size_hint().0);
    let current = entries.enumerate().filter(|(_, (_, deposed))| deposed.is_none());
    positions.extend(current.map(|(position, (address, _))| (address.clone(), position)));
    positions
}

fn short_name(provider: &str) -> &str {
    provider.rsplit('/').next().unwrap_or(provider)
}
