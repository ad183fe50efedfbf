//! Which program made an input, and what its version can do.

use super::version::Version;

/// In order of how sure the sign is. Terraform's registry in a provider's source is the weakest,
/// since OpenTofu keeps a source that is written with that host.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Program {
    #[default]
    Unknown,
    ProbablyTerraform,
    OpenTofu,
    Terraform,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tool {
    pub program: Program,
    pub version: Option<Version>,
}

#[derive(Clone, Copy, Debug)]
pub enum Feature {
    /// A plan lists what its refresh found.
    DriftInPlan,
    MovedBlocks,
    /// A plan says why it deletes an object.
    DeleteReasons,
    ImportBlocks,
    RemovedBlocks,
    /// OpenTofu's `enabled`, which can rightly leave a declared resource out of a plan.
    Enabled,
    /// With `destroy = false`, Terraform creates a successor and forgets the old object.
    CreateThenForget,
}

impl Program {
    /// By the registry that a state, a lock file or a provider's source names.
    pub fn by_registry(text: &str) -> Self {
        if text.contains("registry.opentofu.org/") {
            Program::OpenTofu
        } else if text.contains("registry.terraform.io/") {
            Program::ProbablyTerraform
        } else {
            Program::Unknown
        }
    }

    /// What a user types.
    pub fn command(self) -> &'static str {
        if self == Program::OpenTofu { "tofu" } else { "terraform" }
    }
}

impl Tool {
    /// What both say together. The version of `self` counts first.
    pub fn or(self, other: Self) -> Self {
        Self { program: self.program.max(other.program), version: self.version.or(other.version) }
    }

    /// `None` where the version is not known.
    pub fn supports(self, feature: Feature) -> Option<bool> {
        let first = match feature {
            Feature::DriftInPlan => Version(0, 15, 4),
            Feature::MovedBlocks | Feature::DeleteReasons => Version(1, 1, 0),
            Feature::ImportBlocks => Version(1, 5, 0),
            Feature::RemovedBlocks => Version(1, 7, 0),
            Feature::Enabled => Version(1, 11, 0),
            Feature::CreateThenForget => Version(1, 16, 0),
        };
        self.version.map(|version| version >= first)
    }

    /// Whether it is known to be too old.
    pub fn lacks(self, feature: Feature) -> bool {
        self.supports(feature) == Some(false)
    }
}
