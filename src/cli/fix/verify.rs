//! `fix --verify`: plans the patched configuration with the real program, and judges each fix by it.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use anstyle::AnsiColor;
use anyhow::{Context, Result, bail, ensure};

use super::scratch::Scratch;
use super::summary::names;
use super::{FixArgs, Status, Subject};
use crate::cli::process::{self, Interrupt};
use crate::cli::terraform::Executable;
use crate::cli::working_directory::WorkingDirectory;
use crate::cli::{Outcome, print};
use crate::fix::verdict::{Fate, Replan, changed_names};
use crate::model::{Document, Finding, InputId, Plan};
use crate::redact::Redactor;

/// Options that would write a file, take a lock, or plan something other than the configuration.
const REFUSED_OPTIONS: [&str; 7] =
    ["out", "state-out", "backup", "generate-config-out", "lock", "destroy", "refresh-only"];

/// What the plans showed, as (label, text).
#[derive(Default)]
pub struct Verification {
    lines: Vec<(&'static str, String)>,
    failed: bool,
}

struct Planner<'a> {
    program: Executable,
    scratch: Scratch,
    /// The copy holds the state, so a signal must wait until that is removed. Fields are dropped in order.
    interrupt: Interrupt,
    options: &'a [OsString],
    redactor: &'a Redactor,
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
        planner.scratch.patch(&files).context("cannot patch the scratch copy")?;
        let unconfirmed = match planner.plan()? {
            Ok(plan) => verification.judge(subject, statuses, &plan),
            Err(failure) => {
                verification.fail(format!("the patched configuration does not plan:\n{failure}"));
                subject.chosen(statuses).map(|(position, _)| position).collect()
            }
        };
        if unconfirmed.is_empty() || !args.write {
            break;
        }
        unconfirmed.into_iter().for_each(|position| statuses[position] = Status::Unconfirmed);
        planner.scratch.restore(&files).context("cannot reset the scratch copy")?;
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
        for change in replan.newly_destroyed(subject.workspace) {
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

impl<'a> Planner<'a> {
    fn new(subject: &Subject<'a>, args: &'a FixArgs) -> Result<Self> {
        let root = subject.config.folder.as_deref().unwrap_or(Path::new("."));
        for option in args.plan_options.iter().filter_map(|option| option.to_str()?.strip_prefix('-')) {
            let name = option.trim_start_matches('-').split('=').next().unwrap_or_default();
            ensure!(
                !REFUSED_OPTIONS.contains(&name) || option == "lock=false",
                "--verify cannot plan with -{name}"
            );
        }
        let directory = WorkingDirectory(root);
        let backend = subject
            .config
            .root
            .backend
            .as_ref()
            .map(|backend| backend.name.clone())
            .or_else(|| directory.backend());
        ensure!(
            !matches!(backend.as_deref(), Some("cloud" | "remote")),
            "--verify does not plan with a `cloud` or `remote` backend, which could upload the copy and run it there"
        );
        let program = Executable::find(args.inputs.terraform.as_deref(), subject.workspace.tool().program)?;
        let interrupt = Interrupt::watch()?;
        let scratch = Scratch::copy(subject.config, root, &args.plan_options)?;
        let planner =
            Self { program, scratch, interrupt, options: &args.plan_options, redactor: subject.redactor };
        if !directory.data_folder().exists() && std::env::var_os("TF_DATA_DIR").is_none() {
            // Setting up some backends writes an empty state.
            ensure!(
                backend.is_none_or(|kind| kind == "local"),
                "run `{} init` before --verify",
                subject.workspace.command()
            );
            if let Err(failure) = planner.run(["init", "-no-color", "-input=false"].map(OsStr::new))? {
                bail!("`init` failed in the scratch copy:\n{failure}");
            }
        }
        Ok(planner)
    }

    /// The inner error is what the program said of its own failure.
    fn plan(&self) -> Result<Result<Plan, String>> {
        let file = self.scratch.plan_file();
        let mut out = OsString::from("-out=");
        out.push(&file);
        let fixed = ["plan", "-no-color", "-input=false"].map(OsStr::new).into_iter();
        let given = self.options.iter().map(OsString::as_os_str);
        let planned = self.run(fixed.chain(given).chain([OsStr::new("-lock=false"), &out]))?;
        let json = match planned {
            Ok(_) => self.run([OsStr::new("show"), OsStr::new("-json"), file.as_os_str()])?,
            failed => failed,
        };
        let json = match json {
            Ok(json) => json,
            Err(failure) => return Ok(Err(failure)),
        };
        let documents = crate::input::read(InputId::default(), &json[..])
            .context("the new plan cannot be read")?
            .documents;
        let plan = documents
            .into_iter()
            .find_map(|it| if let Document::Plan(plan) = it { Some(*plan) } else { None });
        plan.map(Ok).context("`show -json` printed no plan")
    }

    fn run<'s>(&self, arguments: impl IntoIterator<Item = &'s OsStr>) -> Result<Result<Vec<u8>, String>> {
        self.interrupt.check()?;
        let done = process::output(self.program.command(&self.scratch.root()).args(arguments))?;
        if done.status.success() {
            return Ok(Ok(done.stdout));
        }
        let said = String::from_utf8_lossy(&done.stderr);
        Ok(Err(self.redactor.text(&without_source(&said)).head(2000).to_string()))
    }
}

/// An error quotes source lines and values, whose secrets are known only by where they stand.
fn without_source(errors: &str) -> String {
    let is_quote = |line: &str| {
        let numbered =
            line.trim_start().split_once(':').is_some_and(|(number, _)| number.parse::<u32>().is_ok());
        numbered || line.trim_start().starts_with(['│', '├', '|'])
    };
    let lines = errors.lines().filter(|line| !line.trim().is_empty() && !is_quote(line));
    lines.map(|line| format!("  {line}")).collect::<Vec<_>>().join("\n")
}
