//! Reads a revision with git's plumbing, which touches neither the work tree nor the index, and
//! starts no filter, hook, pager or diff driver that the repository configures.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, bail, ensure};

use super::process;
use crate::model::base::History;
use crate::support::paths::{normalise, portable, relative, resolved};

/// Links to links are followed this far.
const MOST_LINKS: usize = 16;

#[derive(Debug)]
pub struct Revision {
    /// The top of the work tree.
    pub top: PathBuf,
    commit: String,
    /// One `git cat-file --batch`, which answers every read.
    reader: Mutex<Child>,
    folders: Mutex<BTreeMap<PathBuf, Option<Folder>>>,
}

/// A tree object's entries, by name.
type Folder = std::sync::Arc<BTreeMap<String, Entry>>;

#[derive(Clone, Debug)]
pub struct Entry {
    pub kind: Kind,
    hash: Vec<u8>,
}

impl Entry {
    /// What git calls its object.
    fn object(&self) -> String {
        self.hash.iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Link,
    Submodule,
}

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).args([
        "--no-pager",
        "--no-optional-locks",
        "-c",
        "core.fsmonitor=false",
        "-c",
        "protocol.allow=never",
    ]);
    // A partial clone would fetch what it lacks.
    command.env("GIT_NO_LAZY_FETCH", "1").env("GIT_TERMINAL_PROMPT", "0").env("LC_ALL", "C");
    command
}

/// The inner error is what git said.
fn ask(folder: &Path, arguments: &[&OsStr]) -> Result<Result<String, String>> {
    let done = process::output(git(folder).args(arguments)).context("--base needs git")?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    Ok(if done.status.success() { Ok(text(&done.stdout)) } else { Err(text(&done.stderr)) })
}

impl Revision {
    /// The merge base of `name` and HEAD, in the repository that holds `folder`.
    pub fn merge_base(folder: &Path, name: &str) -> Result<Self> {
        ensure!(!name.starts_with('-'), "--base {name}: is neither a folder nor a git revision");
        let top = crate::support::paths::repository_of(folder).with_context(|| {
            format!(
                "--base {name}: there is no such folder, and {} is in no git repository",
                portable(folder)
            )
        })?;
        // Started first, it gets ready while the merge base is found.
        let reader = git(&top)
            .args(["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .context("--base needs git")?;
        let ask = |arguments: &[&str]| ask(&top, &arguments.iter().map(OsStr::new).collect::<Vec<_>>());
        let commit = match ask(&["merge-base", name, "HEAD"])? {
            Ok(commit) => commit,
            Err(said) if said.contains("dubious ownership") => bail!(
                "--base {name}: git refuses this repository, which another user owns; see `git config safe.directory`"
            ),
            Err(_) => {
                let is_shallow =
                    ask(&["rev-parse", "--is-shallow-repository"])?.is_ok_and(|answer| answer == "true");
                let is_known =
                    ask(&["rev-parse", "--verify", "--quiet", &format!("{name}^{{commit}}")])?.is_ok();
                let branch = name.strip_prefix("origin/").map_or_else(
                    || name.to_owned(),
                    |branch| format!("{branch}:refs/remotes/origin/{branch}"),
                );
                let fetch = crate::support::shell::command_line(
                    ["git", "fetch"]
                        .into_iter()
                        .chain(is_shallow.then_some("--unshallow"))
                        .chain(["origin", &branch]),
                );
                match (is_known, is_shallow) {
                    (true, false) => bail!("--base {name}: it shares no history with HEAD"),
                    (true, true) => bail!(
                        "--base {name}: this clone is too shallow to hold where HEAD left it; fetch the history with: {fetch}"
                    ),
                    (false, _) => bail!(
                        "--base {name}: is neither a folder nor a revision that this clone has; fetch it with: {fetch}"
                    ),
                }
            }
        };
        Ok(Self { top, commit, reader: Mutex::new(reader), folders: Mutex::default() })
    }

    /// An object's hash and its content.
    fn object(&self, name: &str) -> io::Result<(String, Vec<u8>)> {
        let mut child = self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        let Child { stdin: Some(input), stdout: Some(output), .. } = &mut *child else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        input.write_all(format!("{name}\n").as_bytes())?;
        // Each answer is read to its end, so nothing is left in the buffer.
        let (mut output, mut header) = (BufReader::new(output), String::new());
        output.read_line(&mut header)?;
        let size: usize = header
            .trim_end()
            .rsplit(' ')
            .next()
            .and_then(|size| size.parse().ok())
            .ok_or_else(|| io::Error::other("git lacks its content"))?;
        let mut content = vec![0; size + 1];
        output.read_exact(&mut content)?;
        content.pop();
        Ok((header.split(' ').next().unwrap_or_default().into(), content))
    }

    /// `path` is from the top, and has no link in it.
    fn folder(&self, path: &Path) -> Option<Folder> {
        if let Some(known) = self.folders.lock().unwrap_or_else(PoisonError::into_inner).get(path) {
            return known.clone();
        }
        let object = match path.parent() {
            Some(parent) => self
                .folder(parent)?
                .get(path.file_name()?.to_str()?)
                .filter(|entry| entry.kind == Kind::Folder)?
                .object(),
            None => format!("{}^{{tree}}", self.commit),
        };
        let folder = self
            .object(&object)
            .ok()
            .and_then(|(hash, content)| parse_tree(&content, hash.len() / 2))
            .map(Folder::new);
        self.folders.lock().unwrap_or_else(PoisonError::into_inner).insert(path.to_owned(), folder.clone());
        folder
    }

    /// The entry at a path from the top, with links followed, and where it really is.
    pub fn entry(&self, path: &Path) -> Option<(PathBuf, Entry)> {
        let (mut rest, mut links) = (path.to_owned(), 0);
        'again: loop {
            let mut found = (PathBuf::new(), Entry { kind: Kind::Folder, hash: Vec::new() });
            for (position, name) in rest.clone().iter().enumerate() {
                if found.1.kind == Kind::Submodule {
                    break;
                }
                let entry = self.folder(&found.0)?.get(name.to_str()?)?.clone();
                if entry.kind == Kind::Link {
                    links += 1;
                    let target = String::from_utf8(
                        self.object(&entry.object()).ok().filter(|_| links <= MOST_LINKS)?.1,
                    )
                    .ok()?;
                    rest = normalise(
                        &found.0.join(target).join(rest.iter().skip(position + 1).collect::<PathBuf>()),
                    );
                    continue 'again;
                }
                found = (found.0.join(name), entry);
            }
            return Some(found);
        }
    }

    pub fn names_in(&self, path: &Path) -> Option<Vec<String>> {
        Some(self.folder(&self.entry(path)?.0)?.keys().cloned().collect())
    }

    pub fn content(&self, entry: &Entry) -> io::Result<Vec<u8>> {
        Ok(self.object(&entry.object())?.1)
    }

    pub fn ignores(&self, path: &Path) -> bool {
        ask(
            &self.top,
            &[OsStr::new("check-ignore"), OsStr::new("--quiet"), OsStr::new("--"), path.as_os_str()],
        )
        .is_ok_and(|answer| answer.is_ok())
    }
}

/// Each entry is `MODE NAME`, a zero byte, and the hash.
fn parse_tree(mut content: &[u8], hash_bytes: usize) -> Option<BTreeMap<String, Entry>> {
    let mut entries = BTreeMap::new();
    while let Some(end) = memchr::memchr(0, content) {
        let head = String::from_utf8_lossy(&content[..end]);
        let (mode, name) = head.split_once(' ')?;
        let kind = [("40000", Kind::Folder), ("120000", Kind::Link), ("160000", Kind::Submodule)]
            .into_iter()
            .find(|(known, _)| *known == mode);
        let hash = content.get(end + 1..=end + hash_bytes)?.to_vec();
        entries.insert(name.to_owned(), Entry { kind: kind.map_or(Kind::File, |(_, kind)| kind), hash });
        content = &content[end + 1 + hash_bytes..];
    }
    Some(entries)
}

impl History for Revision {
    fn last_commit(&self, file: &Path, line: usize) -> Option<String> {
        let (lines, path) = (format!("{line},{line}"), relative(&self.top, &resolved(file)));
        let arguments = [
            "blame",
            "--porcelain",
            "--no-textconv",
            "--ignore-revs-file=",
            "-w",
            "-L",
            &lines,
            &self.commit,
            "--",
        ]
        .map(OsStr::new);
        let answer = ask(&self.top, &[&arguments[..], &[path.as_os_str()]].concat()).ok()?.ok()?;
        // The first commit, or the oldest of a shallow clone, has every line.
        (!answer.lines().any(|line| line == "boundary")).then(|| answer.get(..10).map(Into::into))?
    }
}

impl Drop for Revision {
    fn drop(&mut self) {
        // Waiting closes its input, on which it ends.
        let _ = self.reader.get_mut().unwrap_or_else(PoisonError::into_inner).wait();
    }
}
