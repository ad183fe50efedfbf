//! A scratch working directory with a real `terraform` or `tofu` to run in it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::support::{Run, run_in};

pub const PROGRAMS: [&str; 2] = ["terraform", "tofu"];

pub struct Lab {
    pub program: &'static str,
    scratch: tempfile::TempDir,
}

impl Lab {
    /// Writes the files and runs `init`. Names are relative to the root module, and may start with `../`.
    pub fn new(program: &'static str, files: &[(&str, &str)]) -> Self {
        let offline = std::env::var_os("TF_CLI_CONFIG_FILE").is_some();
        assert!(offline, "run `eval \"$(.ci/install-lab)\"` first: it installs the programs and providers");
        let lab = Self { program, scratch: tempfile::tempdir().expect("a scratch folder") };
        std::fs::create_dir(lab.root()).expect("the folder is made");
        files.iter().for_each(|(name, text)| lab.write(name, text));
        lab.terraform(&["init"]);
        lab
    }

    /// The same, with every resource created.
    pub fn applied(program: &'static str, files: &[(&str, &str)]) -> Self {
        let lab = Self::new(program, files);
        lab.terraform(&["apply", "-auto-approve"]);
        lab
    }

    pub fn root(&self) -> PathBuf {
        self.scratch.path().join("stack")
    }

    pub fn write(&self, name: &str, text: &str) {
        let path = self.root().join(name);
        std::fs::create_dir_all(path.parent().unwrap_or(Path::new("."))).expect("the folder is made");
        std::fs::write(path, text).expect("the file is written");
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.root().join(name)).expect("the file is read")
    }

    /// Replaces every `old` in a file, which must have one.
    pub fn edit(&self, name: &str, old: &str, new: &str) {
        let text = self.read(name);
        assert!(text.contains(old), "{name} lacks {old}");
        self.write(name, &text.replace(old, new));
    }

    /// Runs the program, which must succeed, and returns what it printed.
    pub fn terraform(&self, arguments: &[&str]) -> String {
        let mut command = Command::new(self.program);
        command.args(arguments).current_dir(self.root()).stdin(Stdio::null());
        command.env("CHECKPOINT_DISABLE", "1").env("TF_INPUT", "0").env("TF_CLI_ARGS", "-no-color");
        let output =
            command.output().unwrap_or_else(|error| panic!("cannot start {}: {error}", self.program));
        let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        assert!(output.status.success(), "{} {arguments:?} failed:\n{stdout}{stderr}", self.program);
        stdout.into_owned()
    }

    /// Plans into `tfplan` and `plan.json`, and returns the addresses that would be destroyed.
    pub fn plan(&self) -> Vec<String> {
        self.terraform(&["plan", "-out=tfplan"]);
        let json = self.terraform(&["show", "-json", "tfplan"]);
        self.write("plan.json", &json);
        let plan: Value = serde_json::from_str(&json).expect("plan JSON");
        let destroys = |change: &&Value| {
            change["change"]["actions"].as_array().is_some_and(|actions| actions.contains(&"delete".into()))
        };
        let changes = plan["resource_changes"].as_array().into_iter().flatten();
        changes.filter(destroys).filter_map(|change| Some(change["address"].as_str()?.to_owned())).collect()
    }

    pub fn tfsleuth(&self, arguments: &[&str]) -> Run {
        run_in(&self.root(), arguments)
    }
}
