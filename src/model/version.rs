//! Release numbers of providers and of Terraform itself.

use std::fmt;

/// `MAJOR.MINOR.PATCH`. A pre-release counts as its release.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32, pub u32);

impl Version {
    /// Reads `1.2`, `v1.2.3` or `3.0.2-rc09`.
    pub fn parse(text: &str) -> Option<Self> {
        let release = text.trim().trim_start_matches('v').split(['-', '+', '_']).next()?;
        let numbers: Vec<u32> = release.split('.').map(|part| part.parse().ok()).collect::<Option<_>>()?;
        match numbers[..] {
            [major, minor] => Some(Self(major, minor, 0)),
            [major, minor, patch] => Some(Self(major, minor, patch)),
            _ => None,
        }
    }

    /// The one release that a constraint allows, if it pins one.
    pub fn pinned_by(constraint: &str) -> Option<Self> {
        constraint.split(',').find_map(|part| Self::parse(part.trim().trim_start_matches('=')))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}
