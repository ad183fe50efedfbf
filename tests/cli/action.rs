//! The scripts of the GitHub Action, run with the variables that a runner gives them, against a
//! server on loopback.
#![cfg(unix)]

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use crate::plans::{plan, replaced};
use crate::support::folder_with;

const BINARY: &str = env!("CARGO_BIN_EXE_tfsleuth");
const ARCHIVED: &str = concat!("tfsleuth-v", env!("CARGO_PKG_VERSION"), "-x86_64-unknown-linux-musl");

/// A job's temporary folder, which is its working directory too.
struct Job(TempDir);

struct Step {
    code: Option<i32>,
    log: String,
    outputs: String,
}

impl Job {
    fn new() -> Self {
        let plan = plan(&[r#"acme_disk.a["x y"]"#, "acme_disk.b"].map(replaced));
        Self(folder_with(&[("the plan.json", plan.to_string())]))
    }

    fn file(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn run(&self, script: &str, variables: &[(&str, &str)]) -> Step {
        std::fs::write(self.file("outputs"), "").unwrap();
        let mut bash = Command::new("bash");
        bash.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("action").join(script)).current_dir(&self.0);
        // Under GitHub Actions, the real runner's variables would name the real API.
        bash.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.0.path());
        bash.env("RUNNER_TEMP", self.0.path()).envs([("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64")]);
        bash.env("GITHUB_OUTPUT", self.file("outputs")).env("GITHUB_STEP_SUMMARY", self.file("summary"));
        let output = bash.envs(variables.iter().copied()).output().unwrap();
        let log = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        Step {
            code: output.status.code(),
            log,
            outputs: std::fs::read_to_string(self.file("outputs")).unwrap(),
        }
    }

    fn check(&self, inputs: &[(&str, &str)]) -> Step {
        self.run("check", &[&[("PROGRAM", BINARY), ("INPUT_PLAN", "the plan.json\n")], inputs].concat())
    }

    /// Runs shell commands that set the scene, and returns what they print.
    fn shell(&self, script: &str) -> String {
        let mut bash = Command::new("bash");
        bash.args(["-euc", script]).current_dir(&self.0).env("GIT_CONFIG_GLOBAL", "/dev/null");
        for role in ["AUTHOR", "COMMITTER"] {
            bash.env(format!("GIT_{role}_NAME"), "Test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        let output = bash.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().into()
    }

    /// Writes an executable shell script.
    fn program(&self, name: &str, script: &str) -> String {
        std::fs::create_dir_all(self.file(name).parent().unwrap()).unwrap();
        std::fs::write(self.file(name), format!("#!/bin/sh\n{script}\n")).unwrap();
        self.shell(&format!("chmod +x {name}"));
        self.file(name).to_str().unwrap().into()
    }
}

impl Step {
    fn output(&self, name: &str) -> Option<&str> {
        self.outputs.lines().rev().find_map(|line| line.strip_prefix(name)?.strip_prefix('='))
    }

    #[track_caller]
    fn ends(&self, code: i32, words: &str) -> &Self {
        assert!(self.code == Some(code) && self.log.contains(words), "{:?}: {}", self.code, self.log);
        self
    }
}

/// Answers each `METHOD PATH` and body with a status and a body. Returns its URL.
fn serve(mut answer: impl FnMut(&str, &[u8]) -> (u16, Vec<u8>) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().map(|stream| BufReader::new(stream.unwrap())) {
            let head: Vec<String> =
                stream.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
            let mut body = vec![0; length.unwrap_or(0)];
            stream.read_exact(&mut body).unwrap();
            let (status, reply) = answer(head[0].rsplit_once(' ').unwrap().0, &body);
            let head = format!(
                "HTTP/1.1 {status} -\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
                reply.len()
            );
            stream.get_mut().write_all(&[head.as_bytes(), &reply].concat()).unwrap();
        }
    });
    url
}

/// A server with one release, whose archive has a program that runs the real one. `spoil` gets the
/// archive after its checksum is taken.
fn release(spoil: fn(&mut Vec<u8>)) -> String {
    let packer = Job::new();
    packer.program(&format!("{ARCHIVED}/tfsleuth"), &format!("exec '{BINARY}' \"$@\""));
    packer.shell(&format!("tar -czf archive {ARCHIVED}"));
    let mut archive = std::fs::read(packer.file("archive")).unwrap();
    let sum: String = Sha256::digest(&archive).iter().map(|byte| format!("{byte:02x}")).collect();
    let sums = format!("{}  other.zip\n{sum}  {ARCHIVED}.tar.gz\n", "0".repeat(64));
    spoil(&mut archive);
    serve(move |request, _| {
        match request
            .strip_prefix(concat!("GET /acme/tfsleuth/releases/download/v", env!("CARGO_PKG_VERSION")))
        {
            Some("/SHA256SUMS") => (200, sums.clone().into()),
            Some(name) if name == format!("/{ARCHIVED}.tar.gz") => (200, archive.clone()),
            _ => (404, Vec::new()),
        }
    })
}

fn install(job: &Job, server: &str, more: &[(&str, &str)]) -> Step {
    job.run(
        "install",
        &[&[("GITHUB_SERVER_URL", server), ("ACTION_REPOSITORY", "acme/tfsleuth")], more].concat(),
    )
}

#[test]
fn the_release_of_its_own_version_is_downloaded_once_and_runs_the_gate() {
    let job = Job::new();
    let installed = install(&job, &release(|_| ()), &[]);
    assert_eq!((installed.code, installed.output("build")), (Some(0), None), "{}", installed.log);
    job.check(&[("PROGRAM", installed.output("program").unwrap())]).ends(1, "error[config-change]");
    let again = install(&job, &serve(|_, _| (403, Vec::new())), &[]);
    assert_eq!(again.outputs, installed.outputs);
}

#[test]
fn a_bad_checksum_or_a_refusing_server_installs_and_builds_nothing() {
    let servers = [
        (release(|archive| archive.push(0)), "does not match the release's SHA256SUMS"),
        (serve(|_, _| (200, b"a login page".into())), "does not match the release's SHA256SUMS"),
        (serve(|_, _| (403, Vec::new())), "could not be downloaded (HTTP status: 403)"),
    ];
    for (server, words) in servers {
        assert_eq!(install(&Job::new(), &server, &[]).ends(2, words).outputs, "");
    }
}

#[test]
fn it_is_built_only_where_there_is_no_archive() {
    let server = release(|_| ());
    let cases = [
        (("ACTION_REPOSITORY", "fork/tfsleuth"), "there is no release v"),
        (("ACTION_REPOSITORY", ""), "from no repository"),
        (("RUNNER_ARCH", "ARM64"), "has no archive for aarch64-unknown-linux-musl"),
        (("RUNNER_ARCH", "X86"), "there is no release for Linux on X86"),
    ];
    for (variable, words) in cases {
        let step = install(&Job::new(), &server, &[variable]);
        assert!(step.ends(0, words).output("key").unwrap().starts_with("tfsleuth-Linux-"));
        assert!(step.output("program").unwrap().starts_with(step.output("build").unwrap()));
    }
    assert_eq!(install(&Job::new(), &server, &[("INPUT_PROGRAM", "mine")]).outputs, "program=mine\n");
}

#[test]
fn every_archive_that_it_asks_for_is_one_that_a_release_builds() {
    let targets = |file: &str, lead: &str| {
        let text = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(file)).unwrap();
        let mut targets: Vec<String> =
            text.split(lead).skip(1).filter_map(|rest| Some(rest.split(' ').next()?.to_owned())).collect();
        targets.sort();
        targets
    };
    let built = targets(".github/workflows/release.yml", ", target: ");
    assert!(!built.is_empty());
    assert_eq!(targets("action/install", ") target="), built);
}

#[test]
fn a_build_needs_cargo_unless_the_cache_has_it() {
    let job = Job::new();
    job.shell("mkdir tools; ln -s \"$(command -v bash)\" \"$(command -v dirname)\" tools");
    let [tools, folder, program] =
        ["tools", "build", "build/bin/tfsleuth"].map(|name| job.file(name).to_str().unwrap().to_owned());
    let build = || job.run("build", &[("PATH", &tools), ("BUILD", &folder), ("PROGRAM", &program)]);
    build().ends(2, "::error title=tfsleuth::there is no release to download, and no cargo");
    job.program("tools/cargo", "echo cargo \"$@\"");
    assert_eq!(build().ends(0, &format!("--locked --path . --root {folder}")).output("built"), Some("true"));
    job.program("build/bin/tfsleuth", "");
    assert_eq!(build().ends(0, "").output("built"), None);
}

#[test]
fn a_failing_step_still_leaves_its_reports() {
    let job = Job::new();
    let failed = job.check(&[("INPUT_ALLOW", "acme_disk.b $(echo '*')")]);
    failed.ends(1, "::error title=tfsleuth config-change::");
    assert!(std::fs::read_to_string(job.file("summary")).unwrap().contains("check failed"));
    assert_eq!(failed.output("passed"), Some("false"));
    for format in ["markdown", "sarif", "json", "html"] {
        assert!(Path::new(failed.output(format).unwrap()).is_file());
    }
}

#[test]
fn each_line_of_allow_is_one_address() {
    let passed = Job::new().check(&[("INPUT_ALLOW", "  acme_disk.a[\"x y\"]\r\n\nacme_disk.b\n")]);
    assert_eq!(passed.ends(0, "Check passed").output("passed"), Some("true"));
}

#[test]
fn a_bad_input_fails_the_step() {
    let bad = [
        ("INPUT_PLAN", " "),
        ("INPUT_PLAN", "--help"),
        ("INPUT_ALLOW_PARTIAL", "yes"),
        ("INPUT_COMMENT", "yes"),
        ("INPUT_FAIL_ON", "never"),
        ("INPUT_BASE", "no-such-base"),
    ];
    for input in bad {
        assert_eq!(Job::new().check(&[input]).ends(2, "::error title=tfsleuth::").outputs, "passed=false\n");
    }
}

#[test]
fn a_base_that_nobody_asked_for_never_stops_the_check() {
    let job = Job::new();
    let older = format!("case \"$2\" in --base=*) echo \"no $2\"; exit 2;; esac; exec '{BINARY}' \"$@\"");
    let step = job.check(&[("PROGRAM", &job.program("older", &older)), ("MERGE_BASE", "abc")]);
    step.ends(1, "no --base=abc")
        .ends(1, "::warning title=tfsleuth::the pull request's base could not be used");
}

/// A job whose checkout has only the last commit of `reference`. The branch `topic` left `main` at
/// the tag `fork`, which is further back than a first fetch goes.
fn shallow_checkout(reference: &str) -> Job {
    let job = Job::new();
    job.shell(&format!(
        "git init -qb main origin; cd origin; commit() {{ git commit -q --allow-empty -m \"$1\"; }}
         commit first; commit second; git tag fork
         git checkout -qb topic; commit change; git checkout -q main
         for n in $(seq 60); do commit $n; done
         git checkout -qb merge; git merge -q --no-edit topic; git tag merged-into main
         git checkout -q main; commit later; cd ..
         git init -q; git remote add origin \"file://$PWD/origin\"
         git fetch -q --depth=1 --no-tags origin {reference}; git checkout -q FETCH_HEAD"
    ));
    job
}

#[test]
fn a_shallow_checkout_is_deepened_to_the_merge_base() {
    for (reference, base) in [("topic", "fork"), ("merge", "merged-into")] {
        let job = shallow_checkout(reference);
        let step = job.run("base", &[("TARGET", "main"), ("INPUT_TOKEN", "throwaway")]);
        let wanted = job.shell(&format!("git -C origin rev-parse {base}"));
        assert_eq!(step.output("commit"), Some(&*wanted), "{}", step.log);
        assert_eq!(job.shell(&format!("git merge-base {wanted} HEAD")), wanted);
    }
}

#[test]
fn a_base_that_cannot_be_had_is_a_warning() {
    let job = shallow_checkout("main");
    for (target, words) in [("gone", "could not be fetched"), ("main", "has no commit that the base lacks")] {
        assert_eq!(job.run("base", &[("TARGET", target)]).ends(0, words).outputs, "");
    }
    Job::new().run("base", &[("TARGET", "main")]).ends(0, "not in a git checkout");
}

/// GitHub's API for the comments of pull request 7, as the token of a workflow sees it.
fn comments_api(comments: Arc<Mutex<Vec<Value>>>) -> String {
    serve(move |request, body| {
        let mut comments = comments.lock().unwrap();
        let sent = || serde_json::from_slice::<Value>(body).unwrap()["body"].clone();
        let after = |lead| request.strip_prefix(lead).map(|number: &str| number.parse::<usize>().unwrap());
        if let Some(page) = after("GET /repos/acme/live/issues/7/comments?per_page=100&page=") {
            return (200, json!(comments.chunks(100).nth(page - 1).unwrap_or_default()).to_string().into());
        } else if let Some(id) = after("PATCH /repos/acme/live/issues/comments/") {
            comments[id]["body"] = sent();
        } else if request == "POST /repos/acme/live/issues/7/comments" {
            let id = comments.len();
            comments.push(json!({"id": id, "body": sent(), "user": {"type": "Bot"}}));
        } else {
            return (403, Vec::new());
        }
        (200, b"{}".into())
    })
}

fn comment(api: &str, folder: &str, report: Option<&str>) -> Step {
    let job = Job::new();
    report.inspect(|report| std::fs::write(job.file("report"), report).unwrap());
    let runner = [("GITHUB_API_URL", api), ("GITHUB_SERVER_URL", api), ("GITHUB_RUN_ID", "1")];
    let pull = [("GITHUB_REPOSITORY", "acme/live"), ("NUMBER", "7"), ("REPORT", "report")];
    let inputs = [("INPUT_TOKEN", "throwaway"), ("INPUT_WORKING_DIRECTORY", folder)];
    job.run("comment", &[&runner[..], &pull, &inputs].concat())
}

#[test]
fn each_gate_keeps_one_comment_up_to_date() {
    let chatter = (0..120).map(|id| json!({"id": id, "body": "a word", "user": {"type": "User"}}));
    let comments = Arc::new(Mutex::new(chatter.collect::<Vec<_>>()));
    let api = comments_api(Arc::clone(&comments));
    let body = |id: usize| comments.lock().unwrap()[id]["body"].as_str().unwrap().to_owned();

    assert_eq!(comment(&api, "prod", Some("first \"é\" `$(x)`")).log, "");
    let first = body(120);
    assert!(first.contains("first \"é\" `$(x)`"));
    // Someone pastes it, marker and all.
    comments.lock().unwrap()[3]["body"] = json!(first);
    comment(&api, "prod", Some("second"));
    comment(&api, "test", Some("another gate"));
    assert!(body(3) == first && body(120).contains("second") && body(121).contains("another gate"));
    comment(&api, "prod", None);
    assert!(body(120).contains("checked nothing"));
    assert_eq!(comments.lock().unwrap().len(), 122);
}

#[test]
fn a_token_that_cannot_write_fails_no_job() {
    let api = serve(
        |request, _| if request.starts_with("GET /repos") { (200, b"[]".into()) } else { (403, Vec::new()) },
    );
    comment(&api, ".", Some("report")).ends(0, "::warning title=tfsleuth::the comment was not written");
}

#[test]
fn a_pull_request_is_told_its_guilty_line() {
    let job = Job::new();
    job.shell(
        "git init -qb main origin; cd origin
         sized() { printf 'resource \"acme_disk\" \"b\" {\\n  size = %s\\n}\\n' $1 >main.tf; git add .; git commit -qm $1; }
         sized 1; git checkout -qb topic; sized 2; cd ..
         git init -q; git remote add origin \"file://$PWD/origin\"
         git fetch -q --depth=1 origin topic; git checkout -q FETCH_HEAD",
    );
    std::fs::write(job.file("the plan.json"), plan(&[replaced("acme_disk.b")]).to_string()).unwrap();
    let base = job.run("base", &[("TARGET", "main")]);
    job.check(&[("MERGE_BASE", base.output("commit").unwrap()), ("INPUT_PLAN", "the plan.json\n.")])
        .ends(1, "caused by this change, at `main.tf:2`");
}
