//! Finds and reads the settings file and the user's packs.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::input_args::InputArgs;
use crate::analysis::Request;
use crate::fix::Goal;
use crate::gate::Settings;
use crate::knowledge::Knowledge;
use crate::report::Command;
use crate::support::paths::portable;

pub const FILE_NAME: &str = "tfsleuth.toml";

/// What every analysis is given beside its inputs.
pub struct Setup {
    pub settings: Settings,
    /// The settings file, as reports name it.
    pub file: Option<String>,
    /// The embedded packs and the user's own.
    pub knowledge: Knowledge,
    /// `drift --all`.
    pub lists_noise: bool,
}

impl Setup {
    pub fn request<'a>(&'a self, command: Command, args: &'a InputArgs) -> Request<'a> {
        Request {
            command,
            goal: Goal::Keep,
            settings: &self.settings,
            settings_file: self.file.as_deref(),
            knowledge: &self.knowledge,
            only: &args.address,
            lists_noise: self.lists_noise,
            only_imported: false,
            is_one_of_many: false,
            failure: None,
        }
    }
    pub fn load(args: &InputArgs) -> Result<Self> {
        let path = args.config.clone().or_else(nearest);
        let settings = path.as_deref().map(read).transpose()?.unwrap_or_default();
        let folder = path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""));
        let mut knowledge = Knowledge::embedded();
        for pack in settings.packs.iter().map(|pack| folder.join(pack)).chain(args.pack.iter().cloned()) {
            let name = portable(&pack);
            let text = std::fs::read_to_string(&pack)
                .with_context(|| format!("{name}: cannot be read as a pack"))?;
            knowledge.add_pack(&name, &text)?;
        }
        Ok(Self { settings, file: path.as_deref().map(portable), knowledge, lists_noise: false })
    }
}

/// The settings of the current folder, or of the nearest one above it.
fn nearest() -> Option<PathBuf> {
    let here = std::env::current_dir().ok()?;
    // A broken link counts as found, so that it is an error and not a gate without its rules.
    let steps = here.ancestors().position(|folder| folder.join(FILE_NAME).symlink_metadata().is_ok())?;
    Some(std::iter::repeat_n("..", steps).chain([FILE_NAME]).collect())
}

fn read(path: &Path) -> Result<Settings> {
    let name = portable(path);
    ensure!(
        !path.is_dir(),
        "{name}: is a folder, and --config takes a settings file; give a Terraform configuration as an INPUT"
    );
    let text =
        std::fs::read_to_string(path).with_context(|| format!("{name}: cannot be read as settings"))?;
    Settings::parse(&name, &text)
}
