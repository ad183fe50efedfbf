//! `fix --verify`: plans the patched configuration with the real program, and judges each fix by it.

use anstyle::AnsiColor;
use anyhow::Result;

use super::planner::{Planned, Planner};
use super::summary::names;
use super::{FixArgs, Status, Subject};
use crate::cli::{Outcome, print};
use crate::fix::verdict::{Fate, Replan, changed_names};
use crate::model::{Finding, Plan};
use crate::redact::Redactor;

/// What the plans showed, as (label, text).
#[derive(Default)]
pub struct Verification {
    lines: Vec<(&'static str, String)>,
    failed: bool,
}

/// With `--write`, leaves chosen only fixes that one plan has confirmed together.
pub fn run(subject: &Subject, statuses: &mut [Status], args: &FixArgs) -> Result<Verification> {
    let mut verification = Verification::default();
    if subject.chosen(statuses).next().is_none() {
        verification.lines.push(("verify", "there is no edit to verify".into()));
        return Ok(verification);
    }
    let planner = Planner::new(subject, args)?;
    while subject.chosen(statuses).next().is_some() {
        let files = subject.patched(statuses)?;
        planner.patch(&files)?;
        let unconfirmed = match planner.plan()? {
            Planned::Plan(plan) => verification.judge(subject, statuses, &plan),
            Planned::Failed { message: failure, .. } => {
                verification.fail(format!("the patched configuration does not plan:\n{failure}"));
                subject.chosen(statuses).map(|(position, _)| position).collect()
            }
        };
        if unconfirmed.is_empty() || !args.write {
            break;
        }
        unconfirmed.into_iter().for_each(|position| statuses[position] = Status::Unconfirmed);
        planner.restore(&files)?;
    }
    Ok(verification)
}

impl Verification {
    fn fail(&mut self, text: String) {
        self.failed = true;
        self.lines.push(("not verified", text));
    }

    /// Returns the fixes that the plan does not confirm.
    fn judge(&mut self, subject: &Subject, statuses: &[Status], plan: &Plan) -> Vec<usize> {
        let (replan, redactor) = (Replan::new(plan), subject.redactor);
        let name =
            |finding: &Finding| finding.address.as_ref().map(|it| redactor.address(it)).unwrap_or_default();
        self.lines.retain(|(label, _)| *label == "not verified");
        let mut unconfirmed = Vec::new();
        let mut unfixed: Vec<_> =
            subject.findings.iter().map(|it| Some(it).filter(|it| it.destroys())).collect();
        for (position, fix) in subject.chosen(statuses) {
            for &(at, _) in &fix.findings {
                let finding = &subject.findings[at];
                unfixed[at] = None;
                let fate = replan.fate(subject.workspace, finding);
                let text = format!("{} ({}) {}", name(finding), finding.cause.id(), words_for(fate));
                if fate == Fate::Kept {
                    self.lines.push(("verified", text));
                } else {
                    self.fail(text);
                    unconfirmed.push(position);
                }
            }
        }
        for finding in unfixed.into_iter().flatten().filter(|finding| finding.deposed.is_none()) {
            let fate = replan.fate(subject.workspace, finding);
            let label = if fate == Fate::Kept { "verified" } else { "remains" };
            self.lines
                .push((label, format!("{} ({}) {}", name(finding), finding.cause.id(), words_for(fate))));
        }
        for change in replan.newly_destroyed(subject.workspace.changes()) {
            self.fail(format!(
                "{} would be destroyed, and was not in the first plan",
                redactor.address(&change.address)
            ));
            unconfirmed = subject.chosen(statuses).map(|(position, _)| position).collect();
        }
        for change in replan.updates() {
            let changed = names(&changed_names(change));
            let separator = if changed.is_empty() { "" } else { ": " };
            self.lines.push((
                "remains",
                format!("{} is changed in place{separator}{changed}", redactor.address(&change.address)),
            ));
        }
        unconfirmed
    }

    pub fn tell(self, redactor: &Redactor) -> Outcome {
        for (label, text) in &self.lines {
            let colour = match *label {
                "verified" => AnsiColor::Green,
                "not verified" => AnsiColor::Red,
                _ => AnsiColor::Yellow,
            };
            print::say(colour, label, &redactor.text(text));
        }
        if self.failed { Outcome::Failed } else { Outcome::Done }
    }
}

fn words_for(fate: Fate) -> &'static str {
    match fate {
        Fate::Kept => "is kept",
        Fate::Destroyed => "is still destroyed",
        Fate::StillChanged => "is still changed",
        Fate::Unseen => "is not in the state that the new plan read, or not among its targets",
    }
}
