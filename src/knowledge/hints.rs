//! The attributes that providers' own import tests do not compare. docs/packs.md has the credits.

use super::provider::Provider;

/// Type, path, required, sensitive and provider source, separated by tabs and sorted by bytes.
const TABLE: &str = include_str!("packs/import-hints.tsv");

/// An attribute that the provider's own import tests do not compare. It proves nothing by itself.
#[derive(Clone, Copy, Debug)]
pub struct ImportHint {
    /// Names joined by dots.
    pub path: &'static str,
    /// False also where it is not known.
    pub required: bool,
    /// False also where it is not known.
    pub sensitive: bool,
}

pub(super) fn for_type(type_name: &str, provider: Option<&Provider>) -> impl Iterator<Item = ImportHint> {
    let rows = TABLE[first_row_from(type_name)..].lines();
    rows.map_while(move |row| row.strip_prefix(type_name)?.strip_prefix('\t')).filter_map(move |fields| {
        let mut fields = fields.split('\t');
        let hint = ImportHint {
            path: fields.next()?,
            required: fields.next()? == "true",
            sensitive: fields.next()? == "true",
        };
        let source = fields.next()?;
        provider.is_none_or(|provider| provider.may_be_edition_of(source)).then_some(hint)
    })
}

/// The offset of the first row that does not sort before `type_name`.
fn first_row_from(type_name: &str) -> usize {
    let table = TABLE.as_bytes();
    // Both bounds are always the start of a row.
    let (mut low, mut high) = (0, table.len());
    while low < high {
        let middle = low.midpoint(high);
        let start = memchr::memrchr(b'\n', &table[..middle]).map_or(0, |newline| newline + 1);
        let end = memchr::memchr(b'\n', &table[middle..]).map_or(table.len(), |at| middle + at + 1);
        if &table[start..end] < type_name.as_bytes() {
            low = end;
        } else {
            high = start;
        }
    }
    low
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn the_search_finds_every_row_under_its_own_type() {
        let mut expected: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for row in TABLE.lines() {
            let fields: Vec<_> = row.split('\t').collect();
            assert_eq!(fields.len(), 5, "{row}");
            expected.entry(fields[0]).or_default().push(fields[1]);
        }
        assert!(expected["aws_key_pair"].contains(&"public_key"));
        for (type_name, paths) in expected {
            assert_eq!(for_type(type_name, None).map(|hint| hint.path).collect::<Vec<_>>(), paths);
        }
    }

    #[test]
    fn a_name_that_is_not_listed_has_no_rows() {
        for type_name in ["", "a", "hcloud_serve", "hcloud_server_", "zzz", "é"] {
            assert_eq!(for_type(type_name, None).count(), 0, "{type_name}");
        }
    }
}
