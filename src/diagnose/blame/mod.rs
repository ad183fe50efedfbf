//! With a base: the lines of this change that a finding passes through, or proof that there are none.

mod argument;
mod declarations;
mod instance;
mod lines;
mod provider;
mod settle;
mod unmasking;

use self::lines::Changes;
use super::{Context, Focus};
use crate::eval::{Evaluator, Moment};
use crate::model::base::Base;
use crate::model::finding::Blame;
use crate::model::{Address, AttrPath, Cause, Finding, Map, Severity};

/// Both revisions, with every object taken to be as it is now.
struct Revisions<'r, 'w> {
    context: &'r Context<'w>,
    base: &'r Base,
    head: &'r Evaluator<'r>,
    earlier: &'r Evaluator<'r>,
    changes: Changes<'r>,
}

pub fn assign(context: &Context, findings: &mut Vec<Finding>) {
    let Some((base, config)) = context.workspace.base.as_deref().zip(context.workspace.sources.as_deref())
    else {
        return;
    };
    let head = Evaluator::new(config, context.workspace, Moment::Stored);
    let earlier = head.revised(&base.config);
    let revisions = Revisions {
        context,
        base,
        head: &head,
        earlier: &earlier,
        changes: Changes::new(config, &base.config),
    };
    let is_judged = |finding: &Finding| {
        let is_harm =
            finding.destroys() || matches!(finding.cause, Cause::DestructiveUpdate | Cause::RiskyUpdate);
        let is_difference = context.focus == Focus::Compare
            && finding.severity > Severity::Note
            && !finding.comparisons.is_empty();
        finding.address.is_some() && !finding.cause.is_run_fault() && (is_harm || is_difference)
    };
    let of_backend = revisions.of_backend();
    let mut judged: Vec<Finding> = Vec::new();
    for finding in std::mem::take(findings) {
        if !is_judged(&finding) {
            judged.push(finding);
            continue;
        }
        for mut part in revisions.judge(finding) {
            let others = [of_backend.clone(), revisions.of_unmasking(&part)];
            part.blame = Some(Blame::all(part.blame.take().into_iter().chain(others)));
            judged.push(part);
        }
    }
    inherit(&revisions, &mut judged);
    *findings = super::merged(judged);
    findings.iter_mut().for_each(|finding| revisions.advise(finding));
}

impl Revisions<'_, '_> {
    /// One finding becomes two where this change adds only some of the arguments that a state lacks.
    fn judge(&self, mut finding: Finding) -> Vec<Finding> {
        let Some(address) = finding.address.clone() else { return vec![finding] };
        let of_values: Vec<Blame> = finding
            .comparisons
            .iter()
            .map(|comparison| self.of_comparison(&address, comparison, finding.cause))
            .collect();
        let of_paths = || Blame::all(finding.paths.iter().map(|path| self.of_argument(&address, path, 0)));
        finding.blame = Some(match finding.cause {
            Cause::Tainted | Cause::Deposed | Cause::Requested => Blame::NotThisChange,
            Cause::AddressChange | Cause::RemovedFromConfig | Cause::DuplicateOwner
                if finding.paths.is_empty() =>
            {
                self.of_instance(&address, finding.to.as_ref())
            }
            Cause::Triggered => self.of_trigger(&address),
            Cause::DeferredRead => {
                finding.root.as_ref().map_or_else(of_paths, |source| self.of_deferral(source, of_paths()))
            }
            _ if !of_values.is_empty() => return self.settle(finding, of_values),
            _ if !finding.paths.is_empty() => of_paths(),
            _ => match self.of_argument(&address, &AttrPath::default(), 0) {
                Blame::ThisChange(_) => Blame::Unknown(
                    "this change edits its block, and the plan does not show what forces the replacement"
                        .into(),
                ),
                other => other,
            },
        });
        vec![finding]
    }
}

/// What only follows from another object has that one's blame.
fn inherit(revisions: &Revisions, findings: &mut [Finding]) {
    let follows = |finding: &Finding| matches!(finding.cause, Cause::UpstreamChange | Cause::Triggered);
    let mut of_roots: Map<Address, Vec<Blame>> = Map::default();
    for finding in findings.iter().filter(|finding| !follows(finding) || finding.root.is_none()) {
        finding
            .address
            .iter()
            .for_each(|address| of_roots.entry(address.clone()).or_default().extend(finding.blame.clone()));
    }
    for finding in findings.iter_mut().filter(|finding| follows(finding)) {
        let of_root = match finding
            .root
            .as_ref()
            .map(|root| (root, of_roots.get(root).filter(|blames| !blames.is_empty())))
        {
            Some((_, Some(blames))) => Blame::all(blames.iter().cloned()),
            Some((root, None)) => revisions.of_argument(root, &AttrPath::default(), 0),
            None => Blame::Unknown("no input shows which object it follows from".into()),
        };
        // The value passes through the root's lines, so only another reference makes an edit its own.
        finding.blame = finding.blame.take().map(|own| {
            if matches!(of_root, Blame::ThisChange(_)) { of_root } else { Blame::all([own, of_root]) }
        });
    }
}
