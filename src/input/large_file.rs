//! Reads a large JSON file in two halves side by side. Filling new memory takes as long as parsing it.

use std::fs::File;
use std::io;
use std::sync::Mutex;

use super::{KEPT_BYTES, documents, limits};
use crate::support::parallel::both;

/// The bytes of a large file of plain JSON. For any other, and on any error, `None`: the file's
/// position has not moved, so it can still be read as a stream.
pub fn json_bytes(file: &File) -> Option<Vec<u8>> {
    let length = || file.metadata().ok().filter(|it| it.is_file()).map(|it| it.len());
    let size = length().filter(|size| (KEPT_BYTES..=limits::DOCUMENT_BYTES as u64).contains(size))?;
    let mut start = [0; 512];
    read_at(file, &mut start, 0).ok()?;
    if !(start.starts_with(b"{\"") && documents::opens_json(&start)) {
        return None;
    }
    let mut bytes = vec![0; usize::try_from(size).ok()?];
    let middle = bytes.len() / 2;
    let (first, second) = bytes.split_at_mut(middle);
    let second = Mutex::new(second);
    let read_second = || read_at(file, &mut second.lock().ok()?, middle as u64).ok();
    let (first, second) = both(true, || read_at(file, first, 0).ok(), read_second);
    (first.and(second).is_some() && length() == Some(size)).then_some(bytes)
}

#[cfg(unix)]
fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}

/// Elsewhere a read at an offset moves the file's position.
#[cfg(not(unix))]
fn read_at(_: &File, _: &mut [u8], _: u64) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
