//! Pairs the objects that a plan gives up with the ones that it makes, by their values.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::diagnose::Context;
use crate::join::identity::{is_a_name, may_share_a_place};
use crate::knowledge::TypeKnowledge;
use crate::model::{Action, AttrPath, Change, Confidence, Map, Proof, Step, Value};

use crate::support::english::listed;

/// A value that more objects than this share tells none apart, and would make the search quadratic.
const COMMON: usize = 12;

pub struct Pair<'w> {
    pub old: &'w Change,
    pub new: &'w Change,
    pub confidence: Confidence,
    pub proof: Option<Proof>,
    /// What both have, the most telling first.
    pub shared: Vec<AttrPath>,
}

impl Pair<'_> {
    /// The evidence for it, in words.
    pub fn sameness(&self) -> String {
        match &self.shared[..] {
            [] => format!("{} is planned, and nothing tells the two apart", self.new.address),
            shared => format!("{} is planned with the same {}", self.new.address, listed(shared)),
        }
    }
}

/// Smaller is likelier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    differing: usize,
    shared: Reverse<usize>,
    address_distance: u8,
}

/// The values of one side by path, without indexes, since a set's order changes with its values.
type Leaves<'w> = Map<AttrPath, BTreeSet<&'w str>>;

struct Side<'w> {
    change: &'w Change,
    leaves: Leaves<'w>,
    unknown: Vec<AttrPath>,
}

/// `olds` and `news` are of one type. Each is in at most one pair.
pub fn pairs<'w>(context: &Context<'w>, olds: &[&'w Change], news: &[&'w Change]) -> Vec<Pair<'w>> {
    pairs_where(context, olds, news, &mut |old, new| old.address != new.address)
}

/// The same, of those that `may_pair` allows.
pub fn pairs_where<'w>(
    context: &Context<'w>,
    olds: &[&'w Change],
    news: &[&'w Change],
    may_pair: &mut dyn FnMut(&Change, &Change) -> bool,
) -> Vec<Pair<'w>> {
    let (olds, news) = (with_partners(olds, news), with_partners(news, olds));
    let olds: Vec<Side> = olds.iter().map(|old| Side::new(old, old.before.value())).collect();
    let news: Vec<Side> = news.iter().map(|new| Side::new(new, new.after.value())).collect();
    let Some(known) = olds.first().map(|old| context.known(&old.change.address)) else { return Vec::new() };
    let mut ranked = Vec::new();
    let allowed = |&(old, new): &(usize, usize)| may_pair(olds[old].change, news[new].change);
    for (old, new) in candidates(&olds, &news).into_iter().filter(allowed) {
        ranked.extend(
            compare(context, &known, &olds[old], &news[new]).map(|(rank, pair)| (rank, old, new, pair)),
        );
    }
    ranked.sort_by_key(|(rank, old, new, _)| (*rank, *old, *new));
    let mut ties: Map<(bool, usize, usize, usize, u8), usize> = Map::default();
    let tie = |is_old, at, rank: &Rank| (is_old, at, rank.differing, rank.shared.0, rank.address_distance);
    for (rank, old, new, _) in &ranked {
        [tie(true, *old, rank), tie(false, *new, rank)]
            .into_iter()
            .for_each(|key| *ties.entry(key).or_default() += 1);
    }
    let (mut old_free, mut new_free) = (vec![true; olds.len()], vec![true; news.len()]);
    let mut found = Vec::new();
    for (rank, old, new, mut pair) in ranked {
        if old_free[old] && new_free[new] {
            (old_free[old], new_free[new]) = (false, false);
            if ties[&tie(true, old, &rank)] > 1 || ties[&tie(false, new, &rank)] > 1 {
                pair.confidence = Confidence::Possible;
            }
            found.push(pair);
        }
    }
    found
}

/// Without the objects that stay and are alone in their block: those have nobody to hand values to.
fn with_partners<'w>(changes: &[&'w Change], others: &[&'w Change]) -> Vec<&'w Change> {
    let mut by_block: Map<&str, Vec<&Change>> = Map::default();
    others.iter().for_each(|other| by_block.entry(other.address.block()).or_default().push(other));
    let has_partner = |change: &&Change| {
        matches!(change.action, Action::Create | Action::Delete)
            || by_block
                .get(change.address.block())
                .is_some_and(|all| all.iter().any(|other| !std::ptr::eq(*other, *change)))
    };
    changes.iter().copied().filter(has_partner).collect()
}

impl<'w> Side<'w> {
    fn new(change: &'w Change, value: &'w Value) -> Self {
        let mut side = Self { change, leaves: Leaves::default(), unknown: Vec::new() };
        value.for_each_leaf(&mut |path, leaf| {
            let unindexed =
                || AttrPath(path.steps().iter().filter(|step| step.name().is_some()).cloned().collect());
            match leaf.scalar_text() {
                Some(text) if !text.is_empty() => {
                    side.leaves.entry(unindexed()).or_default().insert(text);
                }
                None if matches!(leaf, Value::Unknown | Value::Withheld) => side.unknown.push(unindexed()),
                _ => {}
            }
        });
        side
    }

    /// What the search for candidates goes by: each value, and the parts of the address.
    fn marks(&self) -> impl Iterator<Item = (Option<&AttrPath>, Cow<'w, str>)> {
        let address = &self.change.address;
        let key = address.key().map(ToString::to_string).unwrap_or_default();
        let module_keys: String =
            address.module().iter().filter_map(|step| step.key.as_ref()).map(ToString::to_string).collect();
        let of_address = [
            format!("{module_keys}.{}{key}", address.name()),
            format!("{module_keys}.{key}"),
            address.block().to_owned(),
            String::new(),
        ];
        let of_values = self
            .leaves
            .iter()
            .flat_map(|(path, texts)| texts.iter().map(move |text| (Some(path), Cow::Borrowed(*text))));
        of_values.chain(of_address.map(|mark| (None, Cow::Owned(mark))))
    }
}

fn candidates(olds: &[Side], news: &[Side]) -> BTreeSet<(usize, usize)> {
    let mut holders: Map<_, Vec<usize>> = Map::default();
    for (at, new) in news.iter().enumerate() {
        new.marks().for_each(|mark| holders.entry(mark).or_default().push(at));
    }
    let mut found = BTreeSet::new();
    for (at, old) in olds.iter().enumerate() {
        let sharing = old.marks().filter_map(|mark| holders.get(&mark)).filter(|all| all.len() <= COMMON);
        found.extend(sharing.flatten().map(|&new| (at, new)));
    }
    found
}

fn compare<'w>(
    context: &Context,
    known: &TypeKnowledge,
    old: &Side<'w>,
    new: &Side<'w>,
) -> Option<(Rank, Pair<'w>)> {
    let (from, to) = (&old.change.address, &new.change.address);
    let is_rename = old.change.action == Action::Delete && new.change.action == Action::Create;
    // An object that stays can hand its values on only within its own block.
    let stored = old.change.before.value();
    if !is_rename && from.block() != to.block() {
        return None;
    }
    let identifies = |path: &AttrPath| is_a_name(known, stored, path);
    let forces = |path: &AttrPath| {
        context.may_force_replacement(&old.change.address, path)
            || [old, new]
                .iter()
                .flat_map(|side| &side.change.replace_paths)
                .any(|forcing| forcing.shares_names(path))
    };
    let (mut shared, mut differing) = (Vec::new(), Vec::new());
    for (path, wanted) in &new.leaves {
        match old.leaves.get(path) {
            Some(had) if had == wanted || (had.is_superset(wanted) && new.unknown.contains(path)) => {
                shared.push(path.clone())
            }
            None if old.unknown.iter().any(|hidden| path.starts_with(hidden)) => {}
            None if wanted.iter().all(|text| matches!(*text, "false" | "0")) => {}
            // Text hides what stays the same in a replacement, and 0.11 shows nothing of a delete.
            None if old.change.partial && (old.change.action != Action::Delete || old.leaves.is_empty()) => {}
            _ => differing.push(path),
        }
    }
    let same_identity = shared.iter().any(identifies);
    let in_map = |path: &AttrPath| path.steps().iter().any(|step| matches!(step, Step::Key(_)));
    let rules_out =
        |path: &&AttrPath| identifies(path) || (!same_identity && (!in_map(path) || forces(path)));
    let lost_identity = old.leaves.keys().any(|path| {
        in_map(path)
            && !new.change.partial
            && !new.leaves.contains_key(path)
            && !new.unknown.iter().any(|unknown| path.starts_with(unknown))
            && forces(path)
    });
    if differing.iter().any(rules_out)
        || lost_identity
        || !may_share_a_place(stored, new.change.after.value())
    {
        return None;
    }
    // Within a block, the very values that change must be the ones that are handed on.
    let changes = |side: &Side, path: &AttrPath| {
        side.change.before.value().member(path.first_name())
            != side.change.after.value().member(path.first_name())
    };
    let hands_on = shared
        .iter()
        .any(|path| changes(old, path) && changes(new, path) && (forces(path) || identifies(path)));
    let address_distance = u8::from(from.name() != to.name()) * 2
        + u8::from(from.key() != to.key())
        + u8::from(from.module() != to.module());
    let nothing_in_common = shared.is_empty()
        && (!new.leaves.is_empty() || old.change.before.value().is_empty())
        && from.name() != to.name();
    if (!is_rename && (!hands_on || differing.iter().any(|path| forces(path))))
        || nothing_in_common
        || (!differing.is_empty() && shared.is_empty())
    {
        return None;
    }

    let confidence = match same_identity || hands_on {
        _ if differing.iter().any(|path| forces(path)) => Confidence::Possible,
        true if same_identity => Confidence::Certain,
        true if !is_rename => Confidence::Likely,
        // An algorithm or a length is the same for any two keys.
        _ => Confidence::Possible,
    };
    let proof = same_identity.then_some(Proof::SameObject);
    shared.sort_by_cached_key(|path| (!identifies(path), !forces(path), path.clone()));
    let rank = Rank { differing: differing.len(), shared: Reverse(shared.len()), address_distance };
    Some((rank, Pair { old: old.change, new: new.change, confidence, proof, shared }))
}
