//! The causes that a finding can have. Their ids are part of the report format.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! causes {
    ($($variant:ident = $id:literal,)*) => {
        /// Why something is destroyed, missing or failing. `tfsleuth causes` describes each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
        #[non_exhaustive]
        pub enum Cause {
            $(#[serde(rename = $id)] $variant,)*
        }

        impl Cause {
            /// Every cause, in the order of the manual.
            pub const ALL: &[Cause] = &[$(Cause::$variant),*];

            /// The id that reports and settings use.
            pub fn id(self) -> &'static str {
                match self {
                    $(Cause::$variant => $id,)*
                }
            }
        }
    };
}

causes! {
    ImportGap = "import-gap",
    MissingInState = "missing-in-state",
    LostByProvider = "lost-by-provider",
    OmittedInConfig = "omitted-in-config",
    EquivalentValue = "equivalent-value",
    Reordered = "reordered",
    ConfigChange = "config-change",
    OutsideChange = "outside-change",
    OutsideDelete = "outside-delete",
    UpstreamChange = "upstream-change",
    DeferredRead = "deferred-read",
    DataChange = "data-change",
    UnstableValue = "unstable-value",
    ProviderUpgrade = "provider-upgrade",
    AddressChange = "address-change",
    RemovedFromConfig = "removed-from-config",
    Tainted = "tainted",
    Requested = "requested",
    Triggered = "triggered",
    Deposed = "deposed",
    DestructiveUpdate = "destructive-update",
    Unexplained = "unexplained",
    EmptyAttribute = "empty-attribute",
    IncompletePlan = "incomplete-plan",
    ConnectionFailure = "connection-failure",
    ApiError = "api-error",
    WrongEndpoint = "wrong-endpoint",
    ResponseTypeMismatch = "response-type-mismatch",
    ProviderCrash = "provider-crash",
    StalledOperation = "stalled-operation",
    InconsistentResult = "inconsistent-result",
    AlreadyExists = "already-exists",
    WrongArgument = "wrong-argument",
    ObjectStopped = "object-stopped",
    RiskyUpdate = "risky-update",
    DuplicateOwner = "duplicate-owner",
    Unmanaged = "unmanaged",
}

impl Cause {
    /// The cause with this id.
    pub fn from_id(id: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|cause| cause.id() == id)
    }

    /// Whether it means that the run's plan or state cannot be trusted.
    pub fn is_run_fault(self) -> bool {
        (Cause::IncompletePlan..=Cause::AlreadyExists).contains(&self)
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.id())
    }
}
