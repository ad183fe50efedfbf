//! Encodings and digests.

use std::fmt::Write;
use std::io::Read;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use sha2::Digest;

use super::{Call, Outcome, invalid};
use crate::eval::limits::{LONGEST_STRING, too_large};
use crate::eval::operators::normalised;
use crate::eval::value::{Data, Evaluated, NoValue};
use crate::model::files::Notation;

pub fn base64(bytes: &[u8]) -> Data {
    Data::string(BASE64_STANDARD.encode(bytes))
}

fn bytes_of(call: &Call) -> Result<Vec<u8>, NoValue> {
    BASE64_STANDARD
        .decode(call.text(0).replace(['\r', '\n'], ""))
        .or_else(|_| invalid("the string is not base64"))
}

fn utf8(bytes: Vec<u8>) -> Outcome {
    String::from_utf8(bytes).map(normalised).or_else(|_| invalid("the result is not UTF-8"))
}

pub fn base64decode(call: &Call) -> Outcome {
    utf8(bytes_of(call)?)
}

pub fn base64gunzip(call: &Call) -> Outcome {
    let (packed, mut plain) = (bytes_of(call)?, Vec::new());
    let read =
        flate2::read::MultiGzDecoder::new(&packed[..]).take(LONGEST_STRING as u64).read_to_end(&mut plain);
    call.afford(plain.len() / 16)?;
    match read {
        Ok(LONGEST_STRING) => Err(too_large()),
        Ok(_) => utf8(plain),
        Err(_) => invalid("the data is not gzip"),
    }
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn hex_of<D: Digest>(bytes: &[u8]) -> Data {
    Data::string(hex(&D::digest(bytes)))
}

pub fn base64_of<D: Digest>(bytes: &[u8]) -> Data {
    base64(&D::digest(bytes))
}

pub fn digest_in_hex<D: Digest>(call: &Call) -> Outcome {
    Ok(hex_of::<D>(call.text(0).as_bytes()))
}

pub fn digest_in_base64<D: Digest>(call: &Call) -> Outcome {
    Ok(base64_of::<D>(call.text(0).as_bytes()))
}

/// RFC 9562, section 5.5, with the namespaces of its section 6.6.
pub fn uuidv5(call: &Call) -> Outcome {
    let namespace = match [("dns", 0), ("url", 1), ("oid", 2), ("x500", 4)]
        .iter()
        .find(|(name, _)| *name == call.text(0))
    {
        Some((_, digit)) => format!("6ba7b81{digit}9dad11d180b400c04fd430c8"),
        None => call.text(0).trim_start_matches("urn:uuid:").replace(['-', '{', '}'], ""),
    };
    let Some(namespace) = u128::from_str_radix(&namespace, 16).ok().filter(|_| namespace.len() == 32) else {
        return invalid("the namespace is no UUID");
    };
    let mut bytes = sha1::Sha1::digest([&namespace.to_be_bytes(), call.text(1).as_bytes()].concat());
    bytes[6] = bytes[6] & 0x0f | 0x50;
    bytes[8] = bytes[8] & 0x3f | 0x80;
    Ok(Data::string([0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex(&bytes[part])).join("-")))
}

pub fn urlencode(call: &Call) -> Outcome {
    const ESCAPED: &percent_encoding::AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~').remove(b' ');
    Ok(Data::string(utf8_percent_encode(call.text(0), ESCAPED).to_string().replace(' ', "+")))
}

pub fn urldecode(call: &Call) -> Outcome {
    let is_escape =
        |after: &str| after.get(..2).is_some_and(|digits| digits.bytes().all(|it| it.is_ascii_hexdigit()));
    match call.text(0).split('%').skip(1).all(is_escape) {
        true => utf8(percent_decode_str(&call.text(0).replace('+', " ")).collect()),
        false => invalid("a `%` starts no escape"),
    }
}

fn other_encoding() -> NoValue {
    NoValue::unresolved(
        "tfsleuth knows only the encodings UTF-8, UTF-16LE and UTF-16BE, and plain ASCII in others",
    )
}

/// Whether the encoding has ASCII as it is.
fn extends_ascii(name: &str) -> bool {
    ["us-ascii", "iso-8859-", "latin", "windows-125"].iter().any(|start| name.starts_with(start))
}

pub fn textencodebase64(call: &Call) -> Outcome {
    let units = call.text(0).encode_utf16();
    match call.text(1).to_lowercase().as_str() {
        "utf-16le" => Ok(base64(&units.flat_map(u16::to_le_bytes).collect::<Vec<_>>())),
        "utf-16be" => Ok(base64(&units.flat_map(u16::to_be_bytes).collect::<Vec<_>>())),
        name if name == "utf-8" || (extends_ascii(name) && call.text(0).is_ascii()) => {
            Ok(base64(call.text(0).as_bytes()))
        }
        _ => Err(other_encoding()),
    }
}

pub fn textdecodebase64(call: &Call) -> Outcome {
    let bytes = bytes_of(call)?;
    let encoding = match call.text(1).to_lowercase().as_str() {
        "utf-16le" => encoding_rs::UTF_16LE,
        "utf-16be" => encoding_rs::UTF_16BE,
        name if name == "utf-8" || (extends_ascii(name) && bytes.is_ascii()) => encoding_rs::UTF_8,
        _ => return Err(other_encoding()),
    };
    let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes);
    text.map_or_else(
        || invalid("the bytes are not in that encoding"),
        |text| Ok(normalised(text.into_owned())),
    )
}

/// As Go writes JSON: with no spaces, and safe inside HTML.
pub fn json(value: &Evaluated) -> Result<String, NoValue> {
    fn quote(text: &str, out: &mut String) {
        for c in serde_json::Value::from(text).to_string().chars() {
            match c {
                '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => drop(write!(out, "\\u{:04x}", u32::from(c))),
                c => out.push(c),
            }
        }
    }
    fn write(value: &Evaluated, out: &mut String) -> Result<(), NoValue> {
        let brackets = match &value.data {
            Data::List(_) => ['[', ']'],
            Data::Object(_) => ['{', '}'],
            scalar => {
                match scalar {
                    Data::String(text) => quote(text, out),
                    Data::Number(number) => *out += &number.text()?,
                    Data::Bool(flag) => *out += &flag.to_string(),
                    _ => *out += "null",
                }
                return Ok(());
            }
        };
        out.push(brackets[0]);
        for (at, part) in value.parts().enumerate() {
            out.extend((at > 0).then_some(','));
            if let Some(member) = value.members().get(at) {
                quote(&member.name, out);
                out.push(':');
            }
            write(part, out)?;
        }
        out.push(brackets[1]);
        Ok(())
    }
    let mut out = String::new();
    write(value, &mut out).map(|()| out)
}

pub fn jsonencode(call: &Call) -> Outcome {
    json(&call.arguments[0]).map(Data::string)
}

pub fn jsondecode(call: &Call) -> Result<Evaluated, NoValue> {
    call.evaluator.decode(&call.arguments[0], Notation::Json)
}

pub fn yamldecode(call: &Call) -> Result<Evaluated, NoValue> {
    call.evaluator.decode(&call.arguments[0], Notation::Yaml)
}

pub fn csvdecode(call: &Call) -> Result<Evaluated, NoValue> {
    let rows = call.evaluator.decode(&call.arguments[0], Notation::Csv)?;
    call.evaluator.convert(&rows, &crate::eval::types::Type::List(crate::eval::types::Type::Any.into()))
}
