//! Tells the user, on standard error, what each fix does and hides, and what was left and why.

use anstyle::AnsiColor;

use super::{Status, Subject};
use crate::cli::print;
use crate::fix::verdict::left_over;
use crate::fix::{Fix, Outcome};
use crate::model::{Action, Address, Finding, Map, Severity};
use crate::report::{self, FixKind, Masked};

/// Longer lists end in a count.
const MOST_NAMED: usize = 5;

/// A label, and the lines below the names of the objects.
type Story = (&'static str, Vec<String>);

pub struct Summary<'a> {
    pub subject: &'a Subject<'a>,
    /// The subject's findings, masked.
    pub published: &'a [report::Finding],
    pub statuses: &'a [Status],
    pub written: bool,
}

impl Summary<'_> {
    /// Only what is edited, for a round of `--verify` that is not the last.
    pub fn tell_edits(&self) {
        for (_, fix) in self.subject.chosen(self.statuses) {
            self.say(AnsiColor::Green, "fix", &self.describe_chosen(fix));
        }
    }

    fn describe_chosen(&self, fix: &Fix) -> Vec<String> {
        let mut lines = self.describe(fix);
        lines.extend(fix.doubt.iter().map(|doubt| format!("unsafe: {doubt}")));
        lines
    }

    pub fn tell(&self, outcomes: &[Outcome]) {
        let mut by_object: Map<&Address, Vec<usize>> = Map::default();
        for (position, finding) in self.subject.findings.iter().enumerate() {
            finding.address.iter().for_each(|address| by_object.entry(address).or_default().push(position));
        }
        let is_settled = |position: usize| match outcomes[position] {
            Outcome::Fix(fix) => self.statuses[fix] == Status::Chosen,
            ref other => *other == Outcome::Done,
        };
        for (_, fix) in self.subject.chosen(self.statuses) {
            let mut lines = self.describe_chosen(fix);
            lines.extend(
                self.warnings(fix, &by_object, is_settled)
                    .into_iter()
                    .filter(|_| self.subject.report.command != report::Command::Compare),
            );
            self.say(AnsiColor::Green, if self.written { "fixed" } else { "fix" }, &lines);
        }
        for (fix, status) in self.subject.fixes.iter().zip(self.statuses) {
            if let Some(reason) = self.reason_left(fix, *status) {
                self.say(AnsiColor::Yellow, "skipped", &[self.describe(fix), vec![reason]].concat());
            }
        }
        for (position, reason) in self.subject.left_over {
            self.say(
                AnsiColor::Yellow,
                "skipped",
                &[self.objects([*position].into_iter()), format!("why: {reason}")],
            );
        }
        let root_is_settled = |finding: &Finding| {
            let causes = finding.root.as_ref().and_then(|root| by_object.get(root));
            causes.is_some_and(|causes| causes.iter().all(|&cause| is_settled(cause)))
        };
        let left = self.tell_unfixed(outcomes, root_is_settled);
        if self.subject.fixes.is_empty() && left == 0 {
            self.say(AnsiColor::Green, "fix", &["there is nothing to fix".into()]);
        }
    }

    /// Findings with the same story are told once. Returns how many stories there were.
    fn tell_unfixed(&self, outcomes: &[Outcome], root_is_settled: impl Fn(&Finding) -> bool) -> usize {
        let mut stories: Vec<(Story, Vec<usize>)> = Vec::new();
        let mut positions = Map::default();
        for (position, (finding, outcome)) in self.subject.findings.iter().zip(outcomes).enumerate() {
            let published = &self.published[position];
            let root = published.root.clone().unwrap_or_default();
            let advice = published.fixes.iter().map(|fix| advice("do", fix));
            let story = match outcome {
                Outcome::Fix(_) => continue,
                _ if finding.severity == Severity::Note => continue,
                Outcome::Done => ("done", vec!["the configuration already has the edit: plan again".into()]),
                _ if finding.follows() && root_is_settled(finding) => {
                    ("follows", vec![format!("kept by the fix of {root}")])
                }
                _ if finding.follows() => ("skipped", vec![format!("why: it follows from {root}")]),
                Outcome::Refused(reason) => {
                    ("skipped", [format!("why: {reason}")].into_iter().chain(advice).collect())
                }
                Outcome::NoEdit => {
                    ("skipped", [format!("why: {}", published.why)].into_iter().chain(advice).collect())
                }
            };
            let at = *positions.entry(story.clone()).or_insert(stories.len());
            if at == stories.len() {
                stories.push((story, Vec::new()));
            }
            stories[at].1.push(position);
        }
        for ((label, lines), findings) in &stories {
            let colour = if *label == "skipped" { AnsiColor::Yellow } else { AnsiColor::Green };
            self.say(colour, label, &[&[self.objects(findings.iter().copied())], &lines[..]].concat());
        }
        stories.len()
    }

    fn describe(&self, fix: &Fix) -> Vec<String> {
        let objects = self.objects(fix.findings.iter().map(|(finding, _)| *finding));
        let mut lines = vec![fix.summary(), format!("for: {objects}")];
        let (finding, remedy) = fix.findings[0];
        let remedies = &self.published[finding].fixes;
        lines.extend(
            remedies[remedy]
                .hides
                .iter()
                .filter(|hides| fix.doubt.as_deref() != Some(hides))
                .map(|hides| format!("caveat: {hides}")),
        );
        // Remedies are listed best first.
        lines.extend(remedies[..remedy].iter().map(|better| advice("preferred", better)));
        let is_step =
            |other: &&report::Fix| other.command.is_some() || other.kind == FixKind::UpgradeProvider;
        lines.extend(remedies[remedy + 1..].iter().filter(is_step).map(|other| advice("or", other)));
        lines
    }

    /// What will still happen to the objects of a fix.
    fn warnings(
        &self,
        fix: &Fix,
        by_object: &Map<&Address, Vec<usize>>,
        is_settled: impl Fn(usize) -> bool,
    ) -> Vec<String> {
        let Subject { workspace, findings, redactor, .. } = self.subject;
        let mut warnings = Vec::new();
        for &(position, _) in &fix.findings {
            let finding = &findings[position];
            let Some(address) = finding.address.as_ref().filter(|_| finding.to.is_none()) else { continue };
            let Some(change) = workspace.change(address).filter(|change| change.action == Action::Replace)
            else {
                continue;
            };
            let causes = &by_object[address];
            let open = causes.iter().find(|&&cause| findings[cause].destroys() && !is_settled(cause));
            let changed =
                left_over(change, &causes.iter().map(|&cause| &findings[cause]).collect::<Vec<_>>(), fix);
            let (address, is_last) =
                (redactor.address(address), causes.iter().rfind(|&&it| is_settled(it)) == Some(&position));
            if let Some(&cause) = open {
                warnings.push(format!(
                    "warning: {address} may still be replaced, for {}",
                    findings[cause].cause.id()
                ));
            } else if is_last && !changed.is_empty() {
                warnings.push(format!(
                    "warning: {} of {address} may still change in place, which --verify would show",
                    names(&changed),
                ));
            }
        }
        warnings.truncate(MOST_NAMED);
        warnings
    }

    fn reason_left(&self, fix: &Fix, status: Status) -> Option<String> {
        Some(match status {
            Status::Chosen => return None,
            Status::NeedsUnsafe => format!("needs --unsafe: {}", fix.doubt.as_deref().unwrap_or_default()),
            Status::NeedsKeepRemoved => "needs --keep-removed: the deletion may be wanted".into(),
            Status::Clashes => {
                "why: another fix edits the same text: apply that one, plan again and run this again".into()
            }
            Status::ShowsSecret => "needs --write: its diff would show a secret".into(),
            Status::Unconfirmed => "why: the new plan did not confirm it".into(),
            Status::ForOwner => format!(
                "why: its file is an installed module's, or is not UTF-8, so apply this patch in the module's source\n{}",
                self.subject.diff_of(fix).unwrap_or_default().replace("\r\n", "\n").trim_end()
            ),
        })
    }

    fn objects(&self, findings: impl ExactSizeIterator<Item = usize>) -> String {
        let name = |position: usize| {
            let finding = &self.published[position];
            format!("{} ({})", finding.address.as_deref().unwrap_or("the run"), finding.cause.id())
        };
        shortened(findings.map(name))
    }

    fn say(&self, colour: AnsiColor, label: &str, lines: &[String]) {
        let text: Masked = self.subject.redactor.text(&lines.join("\n").replace('\n', "\n  "));
        print::say(colour, label, &text);
    }
}

fn advice(label: &str, fix: &report::Fix) -> String {
    let command = fix.command.iter().map(|command| format!("\n  {command}"));
    format!("{label}: {}{}", fix.advice, command.collect::<String>())
}

/// The names of attributes, in backticks.
pub fn names(names: &[&str]) -> String {
    names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

fn shortened(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().saturating_sub(MOST_NAMED);
    let named = items.take(MOST_NAMED).collect::<Vec<_>>().join(", ");
    if more == 0 { named } else { format!("{named} and {more} more") }
}
