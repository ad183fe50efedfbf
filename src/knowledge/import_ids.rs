//! The id by which an object that exists already can be imported.

use anyhow::ensure;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::failures::check_origin;
use crate::model::AttrPath;
use crate::model::pattern::wildcard_match;

/// How the import id of some types is made. Of those that give an id, the first is used.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ImportId {
    /// The resource types. `*` stands for any text.
    pub types: Vec<String>,
    /// The id, with the paths of arguments in braces: `{metadata[0].namespace}/{metadata[0].name}`.
    pub id: Option<String>,
    /// A regular expression whose first group is the id, in the error of a create that failed.
    pub in_error: Option<String>,
    /// The file, page or report that shows it.
    pub source: String,
}

impl ImportId {
    pub fn is_about(&self, type_name: &str) -> bool {
        self.types.iter().any(|listed| wildcard_match(listed, type_name))
    }

    /// `None` unless `value_of` has every argument that the id is made of.
    pub fn fill(&self, value_of: impl Fn(&AttrPath) -> Option<String>) -> Option<String> {
        let mut parts = self.id.as_ref()?.split('{');
        let mut id = parts.next()?.to_owned();
        for part in parts {
            let (path, text) = part.split_once('}')?;
            id.extend([&value_of(&path.parse().ok()?)?, text]);
        }
        Some(id)
    }

    pub fn find_in(&self, error: &str) -> Option<String> {
        let found = Regex::new(self.in_error.as_ref()?).ok()?.captures(error)?;
        Some(found.get(1)?.as_str().to_owned())
    }

    pub(super) fn check(&self) -> anyhow::Result<()> {
        ensure!(self.id.is_some() || self.in_error.is_some(), "it needs `id` or `in_error`");
        ensure!(
            self.id.is_none() || self.fill(|_| Some(String::new())).is_some(),
            "`id` must have a path between each pair of braces, as in \"{{project}}/{{name}}\""
        );
        ensure!(
            self.in_error.as_ref().is_none_or(|text| Regex::new(text).is_ok_and(|it| it.captures_len() > 1)),
            "`in_error` is not a regular expression with a group"
        );
        check_origin(&self.source, [&None, &None])
    }
}
