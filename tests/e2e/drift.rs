//! `drift --recursive --refresh` over real workspaces.

#![allow(clippy::unwrap_used, reason = "the helpers of a test may panic too")]

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::lab::{Lab, PROGRAMS};

const MODULE: &str = r#"
variable "name" {}

resource "restapi_object" "queue" {
  path = "/queues"
  data = jsonencode({ id = var.name, size = 1 })
}
"#;

const FILE: &str = "resource \"local_file\" \"motd\" {\n  filename = \"motd\"\n  content = \"hi\"\n}\n";

/// JSON objects by id.
pub type Objects = Arc<Mutex<BTreeMap<String, String>>>;

fn root_module(name: &str, port: u16) -> String {
    let provider = format!("provider \"restapi\" {{\n  uri = \"http://127.0.0.1:{port}\"\n}}\n");
    format!("{provider}module \"app\" {{\n  source = \"../shared\"\n  name = \"{name}\"\n}}\n")
}

/// Starts an API that stores what is posted to it, and returns its port.
pub fn serve(objects: &Objects) -> u16 {
    let (listener, objects) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::clone(objects));
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || listener.incoming().for_each(|stream| answer(&stream.unwrap(), &objects)));
    port
}

fn answer(mut stream: &TcpStream, objects: &Objects) {
    let mut request = BufReader::new(stream);
    let head: Vec<String> =
        (&mut request).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: ")?.parse().ok());
    let mut body = String::new();
    request.take(length.unwrap_or(0)).read_to_string(&mut body).unwrap();
    let mut objects = objects.lock().unwrap();
    match head[0].strip_prefix("GET /queues/") {
        Some(rest) => body = objects[rest.split(' ').next().unwrap()].clone(),
        None => {
            let posted: serde_json::Value = body.parse().unwrap();
            objects.insert(posted["id"].as_str().unwrap().into(), body.clone());
        }
    }
    write!(stream, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len())
        .unwrap();
}

fn every_file(top: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(top).into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path);
    files.map(|path| (path.clone(), std::fs::read(path).unwrap())).collect()
}

#[test]
#[ignore = "needs Terraform and OpenTofu"]
fn each_workspace_is_reported_and_no_file_is_touched() {
    for program in PROGRAMS {
        let objects = Objects::default();
        let port = serve(&objects);
        let lab = Lab::new(program, &[("shared/main.tf", MODULE)]);
        for name in ["broken", "changed", "clean", "deleted"] {
            let source = if name == "deleted" { FILE.into() } else { root_module(name, port) };
            lab.write(&format!("{name}/main.tf"), &source);
            let inside = format!("-chdir={name}");
            lab.terraform(&[&inside, "init"]);
            lab.terraform(&[&inside, "apply", "-auto-approve"]);
        }
        lab.write("broken/more.tf", "output \"x\" {\n  value = local.undeclared\n}\n");
        objects.lock().unwrap().insert("changed".into(), r#"{"id":"changed","size":50}"#.into());
        std::fs::remove_file(lab.root().join("deleted/motd")).unwrap();
        let before = every_file(&lab.root());
        assert!(before.contains_key(&lab.root().join("clean/terraform.tfstate")));

        let run = lab.tfsleuth(&[
            "drift",
            "--recursive",
            ".",
            "--refresh",
            "--terraform",
            program,
            "--format",
            "json",
        ]);
        let report = run.json();
        let workspaces = report["workspaces"].as_array().unwrap();
        let names: Vec<_> = workspaces.iter().map(|workspace| workspace["name"].as_str().unwrap()).collect();
        assert_eq!(names, ["broken", "changed", "clean", "deleted"]);
        assert!(workspaces[0]["error"].as_str().unwrap().contains("Reference to undeclared local value"));
        assert!(
            workspaces[1..].iter().all(|workspace| workspace["drift"]["coverage"] == "full"),
            "{workspaces:?}"
        );
        let findings = report["findings"].as_array().unwrap().iter();
        let found: Vec<_> = findings.map(|finding| [&finding["workspace"], &finding["cause"]]).collect();
        assert_eq!(
            found,
            [["broken", "incomplete-plan"], ["changed", "outside-change"], ["deleted", "outside-delete"]]
        );
        assert!(report["findings"][1]["values"].to_string().contains("50"));
        assert_eq!(run.code, 2);
        assert!(every_file(&lab.root()) == before, "{program} wrote a file");
    }
}
