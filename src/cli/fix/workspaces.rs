//! `fix` with several plans. It makes only the edits that no plan could show by itself: those for an
//! object that moves between two of the workspaces, or that two of them hold.

use anstyle::AnsiColor;
use anyhow::{Context, Result, ensure};

use super::{FixArgs, Status, Subject, files};
use crate::analysis::Analysis;
use crate::cli::{Outcome, print};
use crate::fix;
use crate::model::transfer::Transfer;
use crate::model::{Cause, Finding, Map, RemedyKind};
use crate::support::paths::from_here;

/// A finding, by the position of its workspace and its own position there.
type Position = (usize, usize);

/// Edits that are made together or not at all, in the order in which they are applied.
struct Job(Vec<Position>);

fn transfer(finding: &Finding) -> Option<&Transfer> {
    finding
        .remedies
        .iter()
        .find_map(|remedy| if let RemedyKind::TakeOver(it) = &remedy.kind { Some(it) } else { None })
}

fn jobs(analysis: &Analysis) -> Vec<Job> {
    let findings = || {
        let each = analysis.diagnoses.iter().enumerate();
        each.flat_map(|(home, own)| {
            own.findings.iter().enumerate().map(move |(at, finding)| ((home, at), finding))
        })
    };
    let leaving =
        findings().filter(|(_, finding)| finding.cause == Cause::AddressChange && finding.destroys());
    let leaving: Map<_, _> =
        leaving.map(|(position, finding)| ((position.0, finding.address.as_ref()), position)).collect();
    let job = |(position, finding): (Position, &Finding)| match transfer(finding) {
        Some(moved) => Some(Job(vec![position, *leaving.get(&(moved.old_workspace, Some(&moved.from)))?])),
        None => (finding.cause == Cause::DuplicateOwner).then(|| Job(vec![position])),
    };
    findings().filter_map(job).collect()
}

pub fn has_work(analysis: &Analysis) -> bool {
    analysis.workspaces.len() > 1 && !jobs(analysis).is_empty()
}

pub fn run(analysis: &Analysis, args: &FixArgs) -> Result<Outcome> {
    ensure!(
        !(args.verify || args.adopt || args.adopt_drift),
        "--verify, --adopt and --adopt-drift take one plan at a time"
    );
    let subjects: Vec<Option<Subject>> =
        (0..analysis.workspaces.len()).map(|at| Subject::at(analysis, at).ok()).collect();
    let allowed: Vec<Vec<Status>> = subjects
        .iter()
        .map(|subject| subject.as_ref().map(|it| it.choose(args)).unwrap_or_default())
        .collect();
    let mut statuses: Vec<Vec<Status>> =
        allowed.iter().map(|all| vec![Status::Unconfirmed; all.len()]).collect();
    let mut told = Vec::new();
    for Job(findings) in jobs(analysis) {
        let steps = findings.iter().map(|&position| step(analysis, &subjects, &allowed, position));
        let (home, at) = findings[findings.len() - 1];
        let address = analysis.diagnoses[home].findings[at]
            .address
            .iter()
            .map(|it| analysis.redactor.address(it).to_string());
        let mut lines: Vec<String> = address.collect();
        match steps.collect::<Result<Vec<Step>, String>>() {
            Ok(steps) => {
                for (Step { fix, words }, (home, _)) in steps.into_iter().zip(&findings) {
                    fix.into_iter().for_each(|fix| statuses[*home][fix] = Status::Chosen);
                    lines.push(format!("{}: {words}", if lines.len() == 1 { "first" } else { "then" }));
                }
                told.push((AnsiColor::Green, if args.write { "fixed" } else { "fix" }, lines));
            }
            Err(reason) => {
                told.push((AnsiColor::Yellow, "skipped", [lines, vec![format!("why: {reason}")]].concat()))
            }
        }
    }

    let (mut patched, mut diff) = (Vec::new(), Some(String::new()));
    for (subject, statuses) in
        subjects.iter().zip(&statuses).filter_map(|(it, statuses)| Some((it.as_ref()?, statuses)))
    {
        let own = subject.patched(statuses)?;
        diff = diff.zip(subject.diff(&own)).map(|(all, own)| all + &own);
        patched.extend(own);
        if !args.write {
            subject.tell_how_to_apply(statuses);
        }
    }
    match args.write {
        true => files::write(&patched)?,
        false => {
            print::bytes(diff.context("the diff would show a secret: apply it with --write")?.as_bytes())?
        }
    }
    for (colour, label, lines) in told {
        print::say(colour, label, &analysis.redactor.text(&lines.join("\n  ")));
    }
    let rest = "with several plans, only what lies between workspaces is fixed: plan again, and give one at a time for the rest";
    print::notice(&analysis.redactor.text(rest));
    Ok(Outcome::Done)
}

/// What the user does in one workspace, and the fix that prepares it.
struct Step {
    fix: Option<usize>,
    words: String,
}

/// The error says why the step cannot be taken.
fn step(
    analysis: &Analysis,
    subjects: &[Option<Subject>],
    allowed: &[Vec<Status>],
    (home, at): Position,
) -> Result<Step, String> {
    let workspace = &analysis.workspaces[home];
    let subject = subjects[home]
        .as_ref()
        .ok_or_else(|| format!("the configuration folder of {} is not among the inputs", workspace.title))?;
    let folder =
        subject.config.folder.as_deref().map(from_here).filter(|name| !name.is_empty()).unwrap_or(".".into());
    let before: usize = analysis.diagnoses[..home].iter().map(|diagnosis| diagnosis.findings.len()).sum();
    let position = match &subject.outcomes[at] {
        fix::Outcome::Fix(position) => *position,
        fix::Outcome::Done => {
            return Ok(Step {
                fix: None,
                words: format!("plan and apply {folder}, which has its edit already"),
            });
        }
        fix::Outcome::Refused(reason) => return Err(format!("in {folder}, {reason}")),
        fix::Outcome::NoEdit => {
            let command =
                analysis.report.findings[before + at].fixes.iter().find_map(|fix| fix.command.as_ref());
            let command = command.ok_or_else(|| format!("no edit of {folder} settles it"))?;
            return Ok(Step {
                fix: None,
                words: format!("before any apply of {folder}, run `{command}` there"),
            });
        }
    };
    let fix = &subject.fixes[position];
    match allowed[home][position] {
        Status::Chosen => {
            Ok(Step { fix: Some(position), words: format!("plan and apply {folder} ({})", fix.summary()) })
        }
        Status::NeedsUnsafe => {
            Err(format!("{}; --unsafe makes the edits", fix.doubt.as_deref().unwrap_or_default()))
        }
        Status::NeedsKeepRemoved => Err(format!("--keep-removed adds a `removed` block to {folder}")),
        _ => Err(format!("the file that needs the edit in {folder} cannot be changed")),
    }
}
