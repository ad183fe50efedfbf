//! The objects that a workspace holds, each with its identity.

use std::cell::OnceCell;

use crate::diagnose::stored::{self, Stored};
use crate::join::Workspace;
use crate::join::identity::{Identity, hash, rough_key};
use crate::knowledge::Knowledge;
use crate::model::plan::PlanForm;
use crate::model::tool::Feature;
use crate::model::{Action, Address, Map, Object, Place, Set, State};

/// What one state holds, as far as it can matter to another. It outlives its input.
pub struct Holdings {
    /// What to call it from another workspace, where it has a name.
    pub name: Option<String>,
    pub lineage: Option<String>,
    /// A hash of the address and id of each of its objects, by which a second view of it is known.
    pub marks: Set<u64>,
    pub holders: Vec<Holder>,
}

pub struct Holder {
    pub address: Address,
    pub place: Place,
    pub action: Option<Action>,
    pub identity: Identity,
    /// Which configuration of its provider serves it, where an input shows that.
    pub connection: Option<String>,
    /// Whether a `removed` block can name it, and no other instance with it.
    pub is_removable: bool,
}

fn recorded(object: &Object) -> Stored<'_> {
    Stored { address: &object.address, attributes: &object.attributes, place: object.place, partial: false }
}

fn is_current(object: &&Object) -> bool {
    object.address.is_managed() && object.deposed.is_none()
}

/// The objects that exist and that the workspace has not let go of, by its newest input.
pub fn held(workspace: &Workspace) -> Vec<Stored<'_>> {
    let mut all =
        match workspace.plan.as_ref().filter(|plan| plan.form == PlanForm::Json && plan.excerpt.is_none()) {
            // Plan JSON lists everything, and a state beside it may have addresses that are long gone.
            Some(plan) => {
                let changes = plan.changes.iter().filter(|change| {
                    change.address.is_managed()
                        && change.deposed.is_none()
                        && !matches!(change.action, Action::Create | Action::Forget)
                });
                let planned = changes.map(|change| Stored {
                    address: &change.address,
                    attributes: &change.before,
                    place: change.place,
                    partial: false,
                });
                let others = plan.refreshed.iter().chain(&plan.left_out).filter(is_current);
                return planned.chain(others.map(recorded)).collect();
            }
            None => stored::all(workspace),
        };
    all.retain(|stored| {
        let is_let_go = workspace
            .change(stored.address)
            .is_some_and(|change| matches!(change.action, Action::Create | Action::Forget));
        !is_let_go && workspace.drift_of(stored.address).is_none_or(|drift| drift.action != Action::Delete)
    });
    all
}

/// The objects of one state, each with its [`rough_key`].
struct Source<'w> {
    workspace: &'w Workspace,
    lineage: Option<&'w String>,
    objects: Vec<(u64, Stored<'w>)>,
}

impl<'w> Source<'w> {
    /// With no plan to tell them apart, the states of several lineages are given as one workspace.
    fn all(workspace: &'w Workspace) -> Vec<Self> {
        let source = |lineage, objects: Vec<Stored<'w>>| Self {
            workspace,
            lineage,
            objects: objects.into_iter().map(|stored| (rough_key(stored.attributes), stored)).collect(),
        };
        let mut newest: Vec<&State> = Vec::new();
        for state in workspace.states.iter().filter(|state| state.lineage.is_some()) {
            match newest.iter_mut().find(|known| known.lineage == state.lineage) {
                Some(known) if known.serial <= state.serial => *known = state,
                Some(_) => {}
                None => newest.push(state),
            }
        }
        if workspace.plan.is_some() || newest.len() < 2 {
            return vec![source(newest.last().and_then(|state| state.lineage.as_ref()), held(workspace))];
        }
        let own = |state: &'w State| state.objects.iter().filter(is_current).map(recorded).collect();
        newest.into_iter().map(|state| source(state.lineage.as_ref(), own(state))).collect()
    }

    fn holdings(&self, knowledge: &Knowledge, is_wanted: impl Fn(u64) -> bool) -> Holdings {
        let workspace = self.workspace;
        let (mut rules, providers) = (Map::default(), OnceCell::new());
        let mut holders = Vec::new();
        for (_, Stored { address, attributes, place, partial }) in
            self.objects.iter().filter(|(key, _)| is_wanted(*key))
        {
            let rules = rules
                .entry(address.type_name())
                .or_insert_with(|| knowledge.identity_of(address.type_name()));
            let Some(identity) = Identity::of(rules, attributes) else { continue };
            let is_instance =
                address.key().is_some() || address.module().iter().any(|step| step.key.is_some());
            let is_alone = || {
                let all = workspace.instances(address.block());
                all.len() == 1
                    || (workspace.configuration().is_some() && workspace.declaration(address).is_none())
            };
            holders.push(Holder {
                address: (*address).clone(),
                place: *place,
                action: workspace
                    .change(address)
                    .map(|change| change.action)
                    .filter(|action| *action != Action::NoOp),
                identity,
                // Text hides the region and the parent of an object that does not change.
                connection: (!partial)
                    .then(|| {
                        connection(workspace, address, providers.get_or_init(|| provider_blocks(workspace)))
                    })
                    .flatten(),
                is_removable: !workspace.tool().lacks(Feature::RemovedBlocks) && (!is_instance || is_alone()),
            });
        }
        let marks = self
            .objects
            .iter()
            .filter(|_| !holders.is_empty())
            .map(|(key, stored)| hash((key, stored.address)));
        Holdings {
            name: workspace.name.clone(),
            lineage: self.lineage.cloned(),
            marks: marks.collect(),
            holders,
        }
    }
}

/// How many `provider` blocks there are of each name. `None` with no configuration.
fn provider_blocks(workspace: &Workspace) -> Option<Map<&str, usize>> {
    let mut counts = Map::default();
    for (_, module) in workspace.outline().or(workspace.configuration())?.modules() {
        module.providers.iter().for_each(|given| *counts.entry(given.block.name.as_str()).or_default() += 1);
    }
    Some(counts)
}

fn connection(workspace: &Workspace, address: &Address, blocks: &Option<Map<&str, usize>>) -> Option<String> {
    let stored = || workspace.object(address)?.provider_configuration.clone();
    let Some(blocks) = blocks else { return stored() };
    let implied = address.implied_provider();
    let chosen =
        workspace.declaration(address).and_then(|resource| resource.provider.as_deref()).unwrap_or(implied);
    let has_one = blocks.get(chosen.split('.').next().unwrap_or(chosen)).is_none_or(|&count| count == 1);
    // A lone block with an alias leaves the default configuration beside it.
    if has_one { Some(chosen.to_owned()) } else { stored() }
}

/// The holders whose id some other address has too, with the position of their workspace. No other
/// object is parsed.
pub fn contested(workspaces: &[Workspace], knowledge: &Knowledge) -> Vec<(usize, Holdings)> {
    let each = workspaces.iter().enumerate();
    let sources: Vec<_> = each
        .flat_map(|(at, workspace)| Source::all(workspace).into_iter().map(move |source| (at, source)))
        .collect();
    let (mut seen, mut repeated) = (Set::default(), Set::default());
    for (key, _) in sources.iter().flat_map(|(_, source)| &source.objects) {
        if !seen.insert(*key) {
            repeated.insert(*key);
        }
    }
    let holdings =
        |(at, source): &(usize, Source)| (*at, source.holdings(knowledge, |key| repeated.contains(&key)));
    sources.iter().filter(|_| !repeated.is_empty()).map(holdings).collect()
}

impl Holdings {
    /// For a workspace that is analysed by itself: the objects that another one may hold too.
    pub fn portable(workspace: &Workspace, knowledge: &Knowledge) -> Vec<Self> {
        let portable = |source: Source| {
            let mut holdings = source.holdings(knowledge, |_| true);
            holdings.holders.retain(|holder| holder.identity.is_portable());
            holdings
        };
        Source::all(workspace).into_iter().map(portable).collect()
    }

    /// Whether both are one state, seen twice: an earlier plan beside a later one, or a copy of a
    /// folder. A state that was split by copying keeps its lineage, but not most of its objects.
    pub(super) fn is_view_of(&self, other: &Self) -> bool {
        let lineages = self.lineage.as_ref().zip(other.lineage.as_ref());
        let shared = || self.marks.intersection(&other.marks).count();
        let least = if lineages.is_some() { 1 } else { 2 };
        lineages.is_none_or(|(one, other)| one == other)
            && shared() >= least.max(self.marks.len().max(other.marks.len()) / 2 + 1)
    }
}
