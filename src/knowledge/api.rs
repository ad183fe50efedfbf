//! How an API's replies map to attributes.

use schemars::JsonSchema;
use serde::Deserialize;

/// The embedded packs that hold mappings.
pub const EMBEDDED: &[&str] = &[];

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ApiMapping {}
