//! File paths, as reports and patches spell them.

use std::path::{Component, Path, PathBuf};

/// With forward slashes on every system.
pub fn portable(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) { text.replace('\\', "/") } else { text.into_owned() }
}

/// Resolves `.` and `..` without asking the disk. The current folder is the empty path.
pub fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match (part, normal.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(normal.pop()),
            _ => normal.push(part),
        }
    }
    normal
}

pub fn absolute(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    normalise(&std::path::absolute(&path).unwrap_or(path))
}

/// The file itself, not a link to it. It need not exist yet.
pub fn resolved(path: &Path) -> PathBuf {
    let path = absolute(path);
    let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_real_folder).unwrap_or(path)
}

/// The way from one absolute path to another.
pub fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(one, other)| one == other).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(to.components().skip(shared)).collect()
}

/// The way from the current folder to a file, which is how a patch must name it.
pub fn from_here(path: &Path) -> String {
    portable(&relative(&resolved(Path::new(".")), &resolved(path)))
}

/// The top of the git work tree that holds `folder`.
pub fn repository_of(folder: &Path) -> Option<PathBuf> {
    resolved(folder).ancestors().find(|above| above.join(".git").exists()).map(Path::to_owned)
}
