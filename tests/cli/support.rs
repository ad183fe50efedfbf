//! Runs the binary and reads what it printed.

use std::path::{Path, PathBuf};

use serde_json::Value;

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn testdata(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata").join(path)
}

/// Runs `tfsleuth ARGUMENTS` in `folder`.
pub fn run_in(folder: &Path, arguments: &[&str]) -> Run {
    run_with_stdin(folder, arguments, b"")
}

pub fn run_with_stdin(folder: &Path, arguments: &[&str], stdin: &[u8]) -> Run {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_tfsleuth"));
    command.current_dir(folder).args(arguments).env_remove("CLICOLOR_FORCE").write_stdin(stdin);
    let output = command.output().expect("the binary starts");
    let text = |bytes: Vec<u8>| String::from_utf8(bytes).expect("the output is UTF-8");
    let code = output.status.code().expect("no signal ended it");
    Run { code, stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// A scratch folder that holds these files.
pub fn folder_with<C: AsRef<[u8]>>(files: &[(&str, C)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().expect("a scratch folder");
    for (name, content) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().expect("a parent")).expect("the folder is made");
        std::fs::write(path, content).expect("the file is written");
    }
    folder
}

impl Run {
    /// The report of a run with `--format json`.
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON report: {}", self.stderr))
    }

    /// Each error and warning as `ADDRESS CAUSE`, sorted. A fault of the whole run has `-` as its address.
    pub fn causes(&self) -> Vec<String> {
        let report = self.json();
        let findings = report["findings"].as_array().expect("a list of findings").iter();
        let text = |value: &Value| value.as_str().unwrap_or("-").to_owned();
        let mut causes: Vec<String> = findings
            .filter(|finding| finding["severity"] != "note")
            .map(|finding| format!("{} {}", text(&finding["address"]), text(&finding["cause"])))
            .collect();
        causes.sort();
        causes
    }
}

/// Runs a command line, whose words hold no spaces, in a folder of `testdata/faults`.
pub fn run_fault(name: &str, line: &str) -> Run {
    run_in(&testdata("faults").join(name), &line.split(' ').collect::<Vec<_>>())
}

/// A scratch copy of a folder of `testdata`.
pub fn copy_of(path: &str) -> tempfile::TempDir {
    let top = testdata(path);
    let entries =
        walkdir::WalkDir::new(&top).into_iter().map(|entry| entry.expect("it can be listed").into_path());
    let read = |file: PathBuf| {
        let name = file.strip_prefix(&top).expect("it lies below").to_string_lossy().into_owned();
        (name, std::fs::read(file).expect("it can be read"))
    };
    let files: Vec<_> = entries.filter(|entry| entry.is_file()).map(read).collect();
    folder_with(&files.iter().map(|(name, bytes)| (name.as_str(), bytes)).collect::<Vec<_>>())
}

impl Run {
    fn said(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    /// Asserts the exit code, and that the run said this on either stream, wherever its lines break.
    #[track_caller]
    pub fn ends(&self, code: i32, words: &str) -> &Self {
        assert_eq!(self.code, code, "{}", self.said());
        self.says(words)
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(unwrapped(&self.said()).contains(&unwrapped(words)), "wanted {words:?} in:\n{}", self.said());
        self
    }

    #[track_caller]
    pub fn lacks(&self, words: &str) -> &Self {
        assert!(
            !unwrapped(&self.said()).contains(&unwrapped(words)),
            "wanted no {words:?} in:\n{}",
            self.said()
        );
        self
    }
}

fn unwrapped(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub const FORMATS: [&str; 8] = ["text", "json", "markdown", "html", "sarif", "junit", "github", "gitlab"];
