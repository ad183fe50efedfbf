//! Undoes compression and encodings, so that every reader sees UTF-8.

use std::borrow::Cow;
use std::io::{self, Cursor, Read};

use anyhow::bail;
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

/// Enough to tell a format or an encoding by.
const SAMPLE_BYTES: u64 = 512;
/// A compressed file may be compressed again on its way out of a CI system.
const GZIP_LAYERS: usize = 3;

const OTHER_FORMATS: [(&[u8], &str); 6] = [
    (b"\x28\xb5\x2f\xfd", "is compressed with zstd; unpack it first (only gzip is read directly)"),
    (b"\xfd7zXZ\0", "is compressed with xz; unpack it first (only gzip is read directly)"),
    (b"BZh91AY", "is compressed with bzip2; unpack it first (only gzip is read directly)"),
    (b"\xff\xfe\0\0", "is encoded as UTF-32; save it as UTF-8 or UTF-16"),
    (b"\0\0\xfe\xff", "is encoded as UTF-32; save it as UTF-8 or UTF-16"),
    (b"tfplan", "is a plan saved by Terraform 0.11 or older; give the output of `terraform show PLANFILE`"),
];

pub const NOT_UTF8: &str = "some bytes are not UTF-8, and were read as Windows-1252";

/// The first bytes of an input, and the means to get the others.
pub struct Decoded<'a> {
    pub start: Vec<u8>,
    pub rest: Box<dyn Read + 'a>,
}

impl<'a> Decoded<'a> {
    fn sample(mut rest: Box<dyn Read + 'a>) -> io::Result<Self> {
        let mut start = Vec::new();
        rest.by_ref().take(SAMPLE_BYTES).read_to_end(&mut start)?;
        Ok(Self { start, rest })
    }

    fn whole(self) -> impl Read + 'a {
        Cursor::new(self.start).chain(self.rest)
    }
}

pub fn open<'a>(source: impl Read + 'a) -> anyhow::Result<Decoded<'a>> {
    let mut decoded = Decoded::sample(Box::new(source))?;
    for _ in 0..GZIP_LAYERS {
        if decoded.start.starts_with(b"\x1f\x8b") {
            decoded = Decoded::sample(Box::new(Gzip(MultiGzDecoder::new(decoded.whole()))))?;
        }
    }
    refuse_other_formats(&decoded.start)?;
    if let Some(encoding) = utf16(&decoded.start) {
        let reader = DecodeReaderBytesBuilder::new().encoding(Some(encoding)).build(decoded.whole());
        decoded = Decoded::sample(Box::new(reader))?;
    }
    while decoded.start.starts_with(b"\xef\xbb\xbf") {
        decoded.start.drain(..3);
    }
    Ok(decoded)
}

fn refuse_other_formats(start: &[u8]) -> anyhow::Result<()> {
    // A line of text may open with the word that old plan files do.
    let is_text = |magic: &[u8]| magic == b"tfplan" && start.get(magic.len()).is_none_or(|next| *next > 8);
    if let Some((_, cause)) =
        OTHER_FORMATS.iter().find(|(magic, _)| start.starts_with(magic) && !is_text(magic))
    {
        bail!("it {cause}");
    }
    if start.get(257..263).is_some_and(|magic| magic == b"ustar\0" || magic == b"ustar ")
        && start.contains(&0)
    {
        bail!("it is a tar archive; unpack it, and give the files in it");
    }
    Ok(())
}

/// Without a mark, UTF-16 shows in the zero half of each ASCII character.
fn utf16(start: &[u8]) -> Option<&'static Encoding> {
    if let Some((encoding, _)) = Encoding::for_bom(start) {
        return [UTF_16LE, UTF_16BE].contains(&encoding).then_some(encoding);
    }
    let mostly_ascii = |zero: usize| {
        let ascii = start.chunks_exact(2).filter(|unit| unit[zero] == 0 && unit[1 - zero] != 0).count();
        ascii > start.len() / 4
    };
    [(1, UTF_16LE), (0, UTF_16BE)].into_iter().find(|(zero, _)| mostly_ascii(*zero)).map(|(_, found)| found)
}

/// Stray bytes are most often from an editor's "ANSI". Unlike a replacement character, that reading
/// also keeps different values different.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return Cow::Borrowed(text);
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.push_str(&WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0);
    }
    Cow::Owned(text)
}

/// Says that a failure lies in the compression.
struct Gzip<R>(MultiGzDecoder<R>);

impl<R: Read> Read for Gzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => io::Error::other("the gzip data is truncated"),
            io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData => {
                io::Error::other(format!("the gzip data is damaged: {error}"))
            }
            _ => error,
        })
    }
}
