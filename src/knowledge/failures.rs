//! Failures that a provider is known for.

use schemars::JsonSchema;
use serde::Deserialize;

/// The embedded packs that hold failures.
pub const EMBEDDED: &[&str] = &[];

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Failure {}
