//! The configuration as it was before the change under review.

use std::path::PathBuf;

use super::config::Configuration;

#[derive(Debug)]
pub struct Base {
    /// Its files are spelled as the present ones are. It has none where the root module is new.
    pub config: Configuration,
    /// Files that the base cannot show: those that git ignores, and installed modules. They are read as they are now.
    pub unversioned: std::sync::Arc<std::sync::Mutex<Vec<PathBuf>>>,
    /// Finds the commit that last changed a line of the base.
    pub history: Option<std::sync::Arc<dyn History>>,
}

pub trait History: std::fmt::Debug + Send + Sync {
    /// Its short hash.
    fn last_commit(&self, file: &std::path::Path, line: usize) -> Option<String>;
}
