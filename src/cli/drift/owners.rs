//! Objects that two workspaces of a tree hold. Each workspace is analysed and freed by itself, so
//! only the identities are kept.

use crate::analysis::Analysis;
use crate::cli::settings::Setup;
use crate::diagnose::owners::{Holdings, duplicates};
use crate::diagnose::{Context, Focus, Given};
use crate::join::Workspace;
use crate::model::pattern::AddressPattern;
use crate::model::{Address, Cause, Key, Set};
use crate::redact::{Redactor, Secrets};
use crate::report::{Masked, Part, Publisher};

/// What one folder's workspaces hold.
pub struct Claims {
    holdings: Vec<Holdings>,
    /// For each, its workspace's name in the folder's report.
    workspaces: Vec<Option<Masked>>,
    /// The inputs' names, by their id.
    inputs: Vec<Masked>,
}

impl Claims {
    /// Without `masks`, its addresses are fit to print only where [`needs_masks`] says so.
    pub fn of(analysis: &Analysis, part: &Part, setup: &Setup, masks: bool) -> Self {
        let mut claims =
            Self { holdings: Vec::new(), workspaces: Vec::new(), inputs: analysis.names.clone() };
        for (workspace, summary) in analysis.workspaces.iter().zip(&part.report.workspaces) {
            for mut own in Holdings::portable(workspace, &setup.knowledge) {
                own.name = summary.name.as_deref().map(str::to_owned);
                if masks {
                    mask_keys(&mut own, workspace, setup);
                }
                claims.holdings.push(own);
                claims.workspaces.push(summary.name.clone());
            }
        }
        claims
    }
}

/// Gives the test of whether a finding may print an instance key of these claims. The search for
/// secrets costs as much as the analysis, so it is made only for those.
pub fn needs_masks<'c>(all: impl Iterator<Item = &'c Claims>) -> impl Fn(&Claims) -> bool + 'static {
    let holdings: Vec<&Holdings> = all.flat_map(|claims| &claims.holdings).collect();
    let found = duplicates(&holdings);
    let found: Set<_> = found.iter().map(|(home, finding)| (*home, finding.address.as_ref())).collect();
    let holders = holdings
        .iter()
        .enumerate()
        .flat_map(|(home, own)| own.holders.iter().map(move |holder| (home, holder)));
    let shared: Set<u64> = holders
        .filter(|(home, holder)| found.contains(&(*home, Some(&holder.address))))
        .map(|(_, holder)| holder.identity.key)
        .collect();
    move |claims| {
        let mut holders = claims.holdings.iter().flat_map(|own| &own.holders);
        holders.any(|holder| shared.contains(&holder.identity.key) && has_named_key(&holder.address))
    }
}

fn has_named_key(address: &Address) -> bool {
    let of_modules = address.module().iter().filter_map(|step| step.key.as_ref());
    of_modules.chain(address.key()).any(|key| matches!(key, Key::Name(_)))
}

/// A clean workspace has not been searched for secrets, and only an instance key can spell one.
fn mask_keys(holdings: &mut Holdings, workspace: &Workspace, setup: &Setup) {
    let mut redactor = None;
    for holder in holdings.holders.iter_mut().filter(|holder| has_named_key(&holder.address)) {
        let search = || Redactor::new(Secrets::of(std::slice::from_ref(workspace), &setup.knowledge), []);
        let masked = redactor.get_or_insert_with(search).address(&holder.address);
        if masked.as_str() != holder.address.as_str() {
            let block = || {
                Address::new(
                    Vec::new(),
                    holder.address.mode(),
                    holder.address.type_name(),
                    holder.address.name(),
                    None,
                )
            };
            holder.address = masked.parse().unwrap_or_else(|_| block());
        }
    }
}

/// Adds to each part the findings that it could not see by itself. There are claims for each part.
pub fn add_duplicates(parts: &mut [Part], claims: Vec<Claims>, setup: &Setup, only: &[AddressPattern]) {
    let (mut homes, mut holdings, mut inputs) = (Vec::new(), Vec::new(), Vec::new());
    for (part, claims) in claims.into_iter().enumerate() {
        for (workspace, mut own) in claims.workspaces.into_iter().zip(claims.holdings) {
            own.holders.iter_mut().for_each(|holder| holder.place.input.0 += inputs.len());
            homes.push((part, workspace));
            holdings.push(own);
        }
        inputs.extend(claims.inputs);
    }
    let known = parts
        .iter()
        .enumerate()
        .flat_map(|(at, part)| part.report.findings.iter().map(move |finding| (at, finding)));
    let known = known.filter(|(_, finding)| finding.cause == Cause::DuplicateOwner);
    let mut seen: Set<_> =
        known.map(|(at, finding)| (at, finding.workspace.clone(), finding.address.clone())).collect();

    let (nowhere, redactor) = (Workspace::default(), Redactor::without_inputs());
    let context = Context::new(Given::new(&nowhere, &setup.knowledge, Focus::Drift));
    let mut publisher = Publisher::new(&context, &redactor, &inputs);
    for (home, mut finding) in duplicates(&Vec::from_iter(&holdings)) {
        let (part, workspace) = &homes[home];
        let is_wanted = only.is_empty()
            || finding.address.iter().any(|address| only.iter().any(|pattern| pattern.matches(address)));
        setup.settings.grade(std::slice::from_mut(&mut finding));
        let mut published = publisher.finding(&finding);
        published.workspace.clone_from(workspace);
        if is_wanted && seen.insert((*part, workspace.clone(), published.address.clone())) {
            parts[*part].report.findings.push(published);
        }
    }
}
