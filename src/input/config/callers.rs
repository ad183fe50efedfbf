//! Finds the calls of a local module in a tree, without parsing it.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::support::paths::{normalise, repository_of, resolved};

/// Folders that hold only copies.
pub const CACHES: [&str; 4] = [".terraform", ".terragrunt-cache", ".git", "node_modules"];
/// The search only improves a message, so it must not take long in a large tree.
const MOST_ENTRIES: usize = 50_000;

/// The string after each `source =` or `"source":` of a line. Parsing every file of a large tree
/// for this would take longer than the rest of the search.
pub fn sources_in(line: &str) -> impl Iterator<Item = &str> {
    let is_comment = line.trim_start().starts_with(['#', '/']);
    line.split("source").skip(1).filter(move |_| !is_comment).filter_map(|rest| {
        let value = rest.trim_start_matches(['"', ' ', '\t']).strip_prefix(['=', ':'])?;
        value.trim_start().strip_prefix('"')?.split('"').next()
    })
}

/// The folders other than `root` that call the module in `module`: in their repository, or with none,
/// below the folder that holds both.
pub fn other_callers(module: &Path, root: &Path) -> Vec<PathBuf> {
    let (module, root) = (resolved(module), resolved(root));
    let shared = || root.ancestors().find(|above| module.starts_with(above)).map(Path::to_owned);
    let Some(top) = repository_of(&root).or_else(shared) else { return Vec::new() };
    let entries = WalkDir::new(top).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(|entry| !CACHES.iter().any(|name| entry.file_name() == *name));
    let caller = |file: &Path| {
        let folder = file.parent().filter(|folder| *folder != root && file.is_file())?;
        ["tf", "tofu", "hcl"].contains(&file.extension()?.to_str()?).then_some(())?;
        let text = std::fs::read_to_string(file).ok()?;
        let calls = text.lines().flat_map(sources_in).any(|source| normalise(&folder.join(source)) == module);
        calls.then(|| folder.to_owned())
    };
    let mut callers: Vec<_> =
        entries.flatten().take(MOST_ENTRIES).filter_map(|entry| caller(entry.path())).collect();
    callers.dedup();
    callers
}
