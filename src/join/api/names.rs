//! The general matcher: finds an attribute in a reply by its name, whatever the case style.

use std::borrow::Cow;

use super::values::pairs_as_map;
use crate::model::{AttrPath, Step, Value};

/// Members under which APIs keep the settings of the object that they belong to.
const SECTIONS: [&str; 4] = ["properties", "attributes", "spec", "metadata"];

/// What follows a name where it holds several things.
const PLURALS: [&str; 4] = ["s", "es", "set", "list"];

/// The letters and digits of a name in lower case, without a namespace such as `OS-EXT-AZ:`.
fn letters(name: &str) -> impl Iterator<Item = u8> {
    let local = name.rsplit(':').next().unwrap_or(name);
    local.bytes().filter(|byte| !b"_- ".contains(byte)).map(|byte| byte.to_ascii_lowercase())
}

pub fn plain(name: &str) -> String {
    String::from_utf8_lossy(&letters(name).collect::<Vec<_>>()).into_owned()
}

pub fn same_name(left: &str, right: &str) -> bool {
    letters(left).eq(letters(right))
}

/// The words of a name in any case style, in lower case.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for c in name.chars() {
        if c.is_uppercase() && after_lower {
            spaced.push(' ');
        }
        after_lower = c.is_lowercase();
        spaced.extend(c.to_lowercase());
    }
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(Into::into).collect()
}

/// The member with this name, in any case style.
pub fn member<'v>(node: &'v Value, name: &str) -> Option<&'v Value> {
    node.member(name)
        .or_else(|| node.members().find(|(other, _)| same_name(name, other)).map(|(_, value)| value))
}

/// The member that stands for an attribute: also in the plural, or inside a section.
pub fn counterpart<'v>(node: &'v Value, name: &str) -> Option<&'v Value> {
    let in_sections = || {
        let mut sections = SECTIONS.iter().filter_map(|section| member(node, section));
        // Where `metadata` has no `uid`, it is the user's own map and not a section.
        sections.find_map(|section| {
            let is_users = member(node, "metadata") == Some(section) && section.member("uid").is_none();
            member(section, name).filter(|_| !is_users)
        })
    };
    member(node, name).or_else(in_sections).or_else(|| {
        let name = plain(name);
        let singular = name.strip_suffix('s').unwrap_or(&name);
        let is_plural = |other: &str| {
            let other = plain(other);
            [&name, singular]
                .iter()
                .any(|stem| other.strip_prefix(*stem).is_some_and(|end| PLURALS.contains(&end)))
        };
        let mut lists = node.members().filter(|(_, value)| matches!(value, Value::List(_)));
        lists.find(|(other, _)| is_plural(other)).map(|(_, value)| value)
    })
}

/// What the reply has where the state has `path`. A block of the state may be one object there.
pub fn find(node: &Value, path: &AttrPath) -> Option<Value> {
    let mut here = Cow::Borrowed(node);
    for step in path.steps() {
        let next = match (step, &*here) {
            (Step::Index(0), Value::Object(_)) => continue,
            (Step::Index(index), list) => list.elements().get(*index)?,
            (Step::Attr(name) | Step::Key(name), object) => counterpart(object, name)?,
        };
        here = Cow::Owned(pairs_as_map(next).unwrap_or_else(|| next.clone()));
    }
    Some(here.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_match_across_styles_sections_and_plurals() {
        let reply = r#"{"OS-EXT:HostName":"h","properties":{"diskSizeGB":8},"tagSet":[{"key":"a","value":"b"}],
            "Placement":{"Zone":"z"},"metadata":{"role":"db"}}"#;
        let reply = Value::from_json(reply).unwrap();
        let text = |path: &str| Some(find(&reply, &path.parse().unwrap())?.scalar_text()?.to_owned());
        assert_eq!(text("host_name").as_deref(), Some("h"));
        assert_eq!(text("disk_size_gb").as_deref(), Some("8"));
        assert_eq!(text(r#"tags["a"]"#).as_deref(), Some("b"));
        assert_eq!(text("placement[0].zone").as_deref(), Some("z"));
        assert_eq!((text("zone"), text("role")), (None, None));
    }
}
