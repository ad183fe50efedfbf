//! Puts patched files on disk: all of them, or none.

use std::fs::{File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::TempPath;

use crate::cli::process::Interrupt;
use crate::fix::text::Patched;
use crate::model::Set;
use crate::support::paths::{portable, resolved};

/// Every file is checked and staged before the first is replaced. A signal that comes after that
/// waits for the last.
pub fn write(files: &[Patched]) -> Result<()> {
    let interrupt = Interrupt::watch()?;
    let mut targets = Set::default();
    let mut staged: Vec<(TempPath, PathBuf)> = Vec::new();
    for file in files {
        let (name, target) = (portable(&file.path), resolved(&file.path));
        ensure!(
            targets.insert(target.clone()),
            "{name}: is linked from two modules, so nothing was changed: use --address"
        );
        let draft = check_unchanged(file, &target).and_then(|()| Ok(stage(&file.text, &target)?));
        staged.push((
            draft.with_context(|| format!("{name}: cannot be written, so nothing was changed"))?,
            target,
        ));
        interrupt.check()?;
    }
    for (done, (draft, target)) in staged.into_iter().enumerate() {
        if let Err(error) = draft.persist(&target) {
            let outcome = match files[..done].iter().try_for_each(restore) {
                Ok(()) => "so nothing was changed",
                Err(_) => "and some other files could not be put back",
            };
            return Err(error.error)
                .with_context(|| format!("{}: cannot be replaced, {outcome}", portable(&target)));
        }
    }
    Ok(())
}

fn check_unchanged(file: &Patched, target: &Path) -> Result<()> {
    let on_disk = if target.exists() { Some(std::fs::read(target)?) } else { None };
    ensure!(
        on_disk.as_deref() == file.source.map(|source| source.text.as_bytes()),
        "it changed since it was read"
    );
    Ok(())
}

/// The draft is closed, since a fix may edit more files than can be open at once.
fn stage(text: &str, target: &Path) -> io::Result<TempPath> {
    // Terraform does not read a name that starts with a dot.
    let mut builder = tempfile::Builder::new();
    let folder = target.parent().unwrap_or(target);
    let mut draft = builder.prefix(".tfsleuth").make_in(folder, |path| File::create_new(path))?;
    match std::fs::metadata(target) {
        Ok(old) => {
            give_owner(draft.as_file(), &old).map_err(|_| io::Error::other("its owner cannot be kept"))?;
            draft.as_file().set_permissions(old.permissions())?;
        }
        // Only root can give a new file to the folder's owner, and only root needs to.
        Err(_) => drop(give_owner(draft.as_file(), &std::fs::metadata(folder)?)),
    }
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    Ok(draft.into_temp_path())
}

#[cfg(unix)]
fn give_owner(file: &File, like: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};

    fchown(file, Some(like.uid()), Some(like.gid()))
}

#[cfg(not(unix))]
fn give_owner(_: &File, _: &Metadata) -> io::Result<()> {
    Ok(())
}

fn restore(file: &Patched) -> io::Result<()> {
    let target = resolved(&file.path);
    match file.source {
        Some(source) => Ok(stage(&source.text, &target)?.persist(&target)?),
        None => std::fs::remove_file(target),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::files::SourceFile;

    #[test]
    fn nothing_is_written_if_one_file_changed_since_it_was_read() {
        let folder = tempfile::tempdir().unwrap();
        let sources = ["a.tf", "b.tf"].map(|name| SourceFile::new(folder.path().join(name), "old".into()));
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
