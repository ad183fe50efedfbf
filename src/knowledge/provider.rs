//! How the provider that an input names compares with the sources that a pack lists.

/// A provider as an input names it, without its host or alias, in lower case.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Provider {
    namespace: Option<String>,
    name: String,
}

impl Provider {
    /// Reads `bpg/proxmox`, `registry.terraform.io/Telmate/proxmox`, `aws` or `aws.west`.
    pub fn parse(text: &str) -> Self {
        let mut parts = text.rsplit('/');
        let name = parts.next().and_then(|name| name.split('.').next()).unwrap_or_default();
        Self { name: name.to_ascii_lowercase(), namespace: parts.next().map(str::to_ascii_lowercase) }
    }

    /// Whether its full source is listed.
    pub fn is_among(&self, sources: &[String]) -> bool {
        let own = self.namespace.as_deref().map(|namespace| (namespace, self.name.as_str()));
        own.is_some() && sources.iter().any(|source| source.split_once('/') == own)
    }

    /// Whether its name is listed under any namespace, as that of a fork or a mirror is.
    pub fn shares_name_with(&self, sources: &[String]) -> bool {
        sources.iter().any(|source| short_name(source) == self.name)
    }

    /// Whether nothing rules the sources out. A bare name rules out none, since a configuration
    /// may call a provider what it likes.
    pub fn may_be_among(&self, sources: &[String]) -> bool {
        self.namespace.is_none() || self.shares_name_with(sources)
    }

    /// Whether it may be `source` or an edition of it, as `google-beta` is of `google`.
    pub fn may_be_edition_of(&self, source: &str) -> bool {
        let rest = self.name.strip_prefix(short_name(source));
        self.namespace.is_none() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
    }
}

fn short_name(source: &str) -> &str {
    source.split_once('/').map_or(source, |(_, name)| name)
}
