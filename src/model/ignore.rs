//! Drift that the user has chosen not to hear of.

use schemars::JsonSchema;
use serde::Deserialize;

use super::address::Address;
use super::path::{AttrPath, Step};
use super::pattern::{AddressPattern, wildcard_match};

/// Outside changes that are expected. A destruction that they force is still reported.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IgnoredDrift {
    /// The resources that it is about.
    pub address: AddressPattern,
    /// Attribute paths as in HCL. Each covers what is below it, an index may be left out, and `*`
    /// in a key stands for any text: `tags["ci:*"]`. With none, all drift of these resources is
    /// ignored, but not their deletion.
    #[serde(default)]
    #[schemars(with = "Vec<String>")]
    pub paths: Vec<PathPattern>,
    /// Why it is expected.
    #[expect(dead_code, reason = "it is for the readers of the settings file")]
    reason: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct PathPattern(AttrPath);

impl IgnoredDrift {
    /// Whether a change at `path` of this object is ignored.
    pub fn covers(&self, address: &Address, path: &AttrPath) -> bool {
        (self.paths.is_empty() || self.paths.iter().any(|listed| listed.covers(path)))
            && self.address.matches(address)
    }
}

impl PathPattern {
    fn covers(&self, path: &AttrPath) -> bool {
        let mut steps = path.steps().iter();
        self.0.steps().iter().all(|wanted| match wanted.name() {
            Some(pattern) => steps.find_map(Step::name).is_some_and(|name| wildcard_match(pattern, name)),
            None => steps.next() == Some(wanted),
        })
    }
}

impl TryFrom<String> for PathPattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let example = r#"disk[0].size, disk.size or tags["Name"]"#;
        let path = text.replace("[*]", "").parse();
        path.map(Self).map_err(|_| format!("`{text}` is not an attribute path such as {example}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(pattern: &str, path: &str) -> bool {
        PathPattern::try_from(pattern.to_owned()).unwrap().covers(&path.parse().unwrap())
    }

    #[test]
    fn a_path_covers_what_is_below_it_at_any_index_that_it_leaves_out() {
        assert!(covers("tags", r#"tags["Name"]"#));
        assert!(covers("disk.size", "disk[2].size"));
        assert!(covers("disk[*].size", "disk[2].size"));
        assert!(covers(r#"tags["ci:*"]"#, r#"tags["ci:run"]"#));
        assert!(!covers("disk[0].size", "disk[2].size"));
        assert!(!covers(r#"tags["Name"]"#, "tags"));
        assert!(!covers("size", "disk[2].size"));
    }
}
