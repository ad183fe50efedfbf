//! Puts patched files on disk, and names them for a diff.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use crate::fix::text::Patched;
use crate::support::paths::{portable, resolved};

/// Every file is checked and staged before the first is replaced, each by one rename.
pub fn write(files: &[Patched]) -> Result<()> {
    let mut staged: Vec<(NamedTempFile, PathBuf)> = Vec::new();
    for file in files {
        let (name, target) = (portable(&file.path), resolved(&file.path));
        let is_new_target = staged.iter().all(|(_, other)| *other != target);
        ensure!(is_new_target, "{name}: is linked from two modules, so nothing was changed: use --address");
        let draft = stage(file, &target)
            .with_context(|| format!("{name}: cannot be written, so nothing was changed"))?;
        staged.push((draft, target));
    }
    for (done, (draft, target)) in staged.into_iter().enumerate() {
        let failed = || format!("{}: cannot be replaced; {done} other files were", portable(&target));
        draft.persist(&target).with_context(failed)?;
    }
    Ok(())
}

fn stage(file: &Patched, target: &Path) -> Result<NamedTempFile> {
    let on_disk = std::fs::read(target).ok();
    ensure!(
        on_disk.as_deref() == file.source.map(|source| source.text.as_bytes()),
        "it changed since it was read"
    );
    // Terraform does not read a name that starts with a dot.
    let mut builder = tempfile::Builder::new();
    let create = |path: &Path| std::fs::File::create_new(path);
    let mut draft = builder.prefix(".tfsleuth").make_in(target.parent().unwrap_or(target), create)?;
    if file.source.is_some() {
        draft.as_file().set_permissions(std::fs::metadata(target)?.permissions())?;
    }
    draft.write_all(file.text.as_bytes())?;
    draft.as_file().sync_all()?;
    Ok(draft)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::config::SourceFile;

    #[test]
    fn nothing_is_written_if_one_file_changed_since_it_was_read() {
        let folder = tempfile::tempdir().unwrap();
        let sources = ["a.tf", "b.tf"].map(|name| SourceFile {
            path: folder.path().join(name),
            text: "old".into(),
            editable: true,
        });
        std::fs::write(&sources[0].path, "old").unwrap();
        std::fs::write(&sources[1].path, "edited").unwrap();
        let patched = sources.each_ref().map(|it| Patched {
            path: it.path.clone(),
            source: Some(it),
            text: "new".into(),
        });
        assert!(format!("{:#}", write(&patched).unwrap_err()).contains("changed since it was read"));
        assert_eq!(std::fs::read_to_string(&sources[0].path).unwrap(), "old");
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 2);
    }
}
