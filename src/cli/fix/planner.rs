//! Plans a scratch copy of the configuration with the real program.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::scratch::Scratch;
use super::{FixArgs, Subject};
use crate::cli::process::{self, Interrupt};
use crate::cli::terraform::Executable;
use crate::cli::variables::VariableArg;
use crate::cli::working_directory::WorkingDirectory;
use crate::fix::text::Patched;
use crate::model::{Document, InputId, Plan};
use crate::redact::Redactor;

/// Options that would write a file, take a lock, or plan something other than the configuration.
const REFUSED_OPTIONS: [&str; 7] =
    ["out", "state-out", "backup", "generate-config-out", "lock", "destroy", "refresh-only"];

pub struct Planner<'a> {
    program: Executable,
    scratch: Scratch,
    /// The copy holds the state, so a signal must wait until that is removed. Fields are dropped in order.
    interrupt: Interrupt,
    options: Vec<OsString>,
    redactor: &'a Redactor,
}

/// What the program said of its own failure: masked, and as it printed it.
type Failure = (String, Vec<u8>);

pub enum Planned {
    Plan(Box<Plan>),
    /// What the program said, masked and as it was read.
    Failed {
        message: String,
        documents: Vec<Document>,
    },
}

impl<'a> Planner<'a> {
    pub fn new(subject: &Subject<'a>, args: &'a FixArgs) -> Result<Self> {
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
        let option = |given: &VariableArg| match given {
            VariableArg::Text(name, text) => OsString::from(format!("-var={name}={text}")),
            VariableArg::File(path) => {
                OsString::from_iter([OsStr::new("-var-file="), scratch.copy_of(path).as_os_str()])
            }
        };
        let options =
            args.inputs.variables.0.iter().map(option).chain(args.plan_options.iter().cloned()).collect();
        let planner = Self { program, scratch, interrupt, options, redactor: subject.redactor };
        if !directory.data_folder().exists() && std::env::var_os("TF_DATA_DIR").is_none() {
            // Setting up some backends writes an empty state.
            ensure!(
                backend.is_none_or(|kind| kind == "local"),
                "run `{} init` before --verify",
                subject.workspace.command()
            );
            if let Err((failure, _)) = planner.run(["init", "-no-color", "-input=false"].map(OsStr::new))? {
                bail!("`init` failed in the scratch copy:\n{failure}");
            }
        }
        Ok(planner)
    }

    pub fn patch(&self, files: &[Patched]) -> Result<()> {
        self.scratch.patch(files).context("cannot patch the scratch copy")
    }

    pub fn restore(&self, files: &[Patched]) -> Result<()> {
        self.scratch.restore(files).context("cannot reset the scratch copy")
    }

    pub fn plan(&self) -> Result<Planned> {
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
            Err((message, printed)) => {
                let documents = crate::input::read(InputId::default(), &printed[..])
                    .map(|read| read.documents)
                    .unwrap_or_default();
                return Ok(Planned::Failed { message, documents });
            }
        };
        let documents = crate::input::read(InputId::default(), &json[..])
            .context("the new plan cannot be read")?
            .documents;
        let plan = documents
            .into_iter()
            .find_map(|it| if let Document::Plan(plan) = it { Some(plan) } else { None });
        plan.map(Planned::Plan).context("`show -json` printed no plan")
    }

    fn run<'s>(&self, arguments: impl IntoIterator<Item = &'s OsStr>) -> Result<Result<Vec<u8>, Failure>> {
        self.interrupt.check()?;
        let done = process::output(self.program.command(&self.scratch.root()).args(arguments))?;
        if done.status.success() {
            return Ok(Ok(done.stdout));
        }
        let said = String::from_utf8_lossy(&done.stderr);
        Ok(Err((self.redactor.text(&without_source(&said)).head(2000).to_string(), done.stderr)))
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
