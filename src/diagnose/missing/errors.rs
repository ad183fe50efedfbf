//! Empty attributes that Terraform's own errors name.

use crate::diagnose::{Context, stored};
use crate::knowledge::FactKind;
use crate::model::transcript::{Diagnostic, Operation, Progress};
use crate::model::{Address, AttrPath, Mode, Set, Step};

const SUMMARIES: [&str; 4] =
    ["Invalid index", "Error in function call", "Invalid function argument", "Attempt to index null value"];

/// What a reference starts with where it names no resource.
const NOT_TYPES: [&str; 6] = ["var", "local", "each", "count", "module", "path"];

pub struct Failure<'w> {
    pub address: Address,
    pub path: AttrPath,
    pub diagnostic: &'w Diagnostic,
    /// The error names the block, and more instances may be meant than failed.
    pub is_guess: bool,
}

pub fn find<'w>(context: &Context<'w>) -> Vec<Failure<'w>> {
    let mut seen = Set::default();
    let mut failures = Vec::new();
    let diagnostics = context.workspace.transcripts().flat_map(|transcript| &transcript.diagnostics);
    for diagnostic in diagnostics.filter(|diagnostic| diagnostic.is_error) {
        let named = empty_values(context, diagnostic).into_iter().chain(missing_element(diagnostic));
        // Each instance that fails prints the same box.
        for (address, path) in named.filter(|named| seen.insert(named.clone())) {
            let (meant, is_guess) = instances(context, &address, &path);
            let failure = |address| Failure { address, path: path.clone(), diagnostic, is_guess };
            failures.extend(meant.into_iter().map(failure));
        }
    }
    failures
}

/// From lines such as `TYPE.NAME.list is empty list of string`.
fn empty_values(context: &Context, diagnostic: &Diagnostic) -> Vec<(Address, AttrPath)> {
    let Some(excerpt) =
        diagnostic.excerpt.as_ref().filter(|_| SUMMARIES.contains(&diagnostic.summary.as_str()))
    else {
        return Vec::new();
    };
    let is_empty = |words: &str| {
        words.starts_with("is empty") || (words == "is null" && diagnostic.summary.contains("null"))
    };
    let own = || diagnostic.address.clone().or_else(|| block_address(excerpt.block.as_deref()?));
    let named = excerpt.values.iter().filter_map(|(reference, words)| {
        let (address, rest) = match reference.strip_prefix("self.") {
            Some(rest) => (own()?, rest),
            None => Address::parse_prefix(reference)
                .and_then(|(address, rest)| Some((address, rest.strip_prefix('.')?)))?,
        };
        let is_resource = !NOT_TYPES.contains(&address.type_name()) && !reference.starts_with("module.");
        let path = rest.parse().ok().filter(|_| is_resource)?;
        // A list of addresses that has only the loopback's is too short for the index that reads it.
        let is_short = || {
            diagnostic.summary == SUMMARIES[0]
                && words.ends_with("with 1 element")
                && diagnostic.detail.contains("length of the collection")
                && context.fact(&address, FactKind::OftenEmpty, &path).is_some()
        };
        (is_empty(words) || is_short()).then_some((address, path))
    });
    named.collect()
}

fn block_address(header: &str) -> Option<Address> {
    let mut labels = header.strip_prefix("resource ")?.split('"').skip(1).step_by(2);
    Some(Address::new(Vec::new(), Mode::Managed, labels.next()?, labels.next()?, None))
}

/// From 0.11's `Resource 'TYPE.NAME' does not have attribute 'list.0'`.
fn missing_element(diagnostic: &Diagnostic) -> Option<(Address, AttrPath)> {
    let (before, after) = [&diagnostic.summary, &diagnostic.detail]
        .into_iter()
        .find_map(|text| text.split_once("' does not have attribute '"))?;
    let resource = before.rsplit_once('\'')?.1;
    let address = match resource.rsplit_once('.').filter(|(_, index)| index.parse::<u64>().is_ok()) {
        Some((block, index)) => format!("{block}[{index}]").parse(),
        None => resource.parse(),
    };
    let flat = after.split('\'').next()?.split('.');
    let mut steps: Vec<Step> =
        flat.map(|part| part.parse().map_or_else(|_| Step::Attr(part.into()), Step::Index)).collect();
    // Without an index at its end, the name may just be misspelt.
    steps.pop().filter(|last| last.name().is_none())?;
    Some((address.ok()?, AttrPath(steps))).filter(|(_, path)| !path.is_empty())
}

/// The instances that an error can mean, and whether some of them may not have failed.
/// It names neither their module nor, for `self`, their key.
fn instances(context: &Context, named: &Address, path: &AttrPath) -> (Vec<Address>, bool) {
    let workspace = context.workspace;
    let events =
        workspace.transcripts().flat_map(|transcript| &transcript.events).map(|event| &event.address);
    let objects = workspace.states.iter().flat_map(|state| &state.objects).map(|object| &object.address);
    let known = events.chain(objects).chain(workspace.changes().iter().map(|change| &change.address));
    let is_meant = |address: &&Address| {
        (address.mode(), address.type_name(), address.name())
            == (named.mode(), named.type_name(), named.name())
            && named.key().is_none_or(|key| address.key() == Some(key))
            && (named.module().is_empty() || address.module() == named.module())
    };
    let mut meant: Vec<Address> = known.filter(is_meant).cloned().collect();
    meant.sort();
    meant.dedup();
    let is_stored_empty = |address: &Address| {
        stored::of(workspace, address)
            .is_some_and(|stored| !stored.partial && stored.attributes.at(path).is_empty())
    };
    // A provisioner that fails keeps its resource from being reported as created.
    let is_unfinished = |address: &Address| {
        let last = workspace.events(address).filter(|event| event.operation == Operation::Create).last();
        last.is_some_and(|event| event.progress != Progress::Finished)
    };
    let mut is_guess = meant.len() > 1;
    for narrower in [&is_stored_empty as &dyn Fn(&Address) -> bool, &is_unfinished] {
        if meant.iter().any(narrower) {
            meant.retain(narrower);
            is_guess = false;
        }
    }
    (if meant.is_empty() { vec![named.clone()] } else { meant }, is_guess)
}
