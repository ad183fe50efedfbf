//! The cause of one difference, with what shows it.

use crate::model::{Address, Cause, Confidence, Evidence, Proof, Value};

/// The cause of one difference.
pub struct Verdict {
    pub cause: Cause,
    pub confidence: Confidence,
    pub proof: Option<Proof>,
    /// A clause that sharpens the cause's usual words.
    pub detail: Option<String>,
    /// The resource or data source that the value comes from.
    pub source: Option<Address>,
    pub evidence: Option<Evidence>,
    /// The value before an outside change.
    pub earlier: Option<Value>,
    /// In place of the cause's usual words and remedies.
    pub wording: Option<Wording>,
}

impl Verdict {
    pub fn new(cause: Cause, confidence: Confidence) -> Self {
        Self {
            cause,
            confidence,
            proof: None,
            detail: None,
            source: None,
            evidence: None,
            earlier: None,
            wording: None,
        }
    }

    pub fn from(self, source: &Address) -> Self {
        Self { source: Some(source.clone()), ..self }
    }

    pub fn proven_by(self, proof: impl Into<Option<Proof>>) -> Self {
        Self { proof: proof.into(), ..self }
    }

    pub fn saying(self, detail: impl Into<String>) -> Self {
        Self { detail: Some(detail.into()), ..self }
    }
}

/// A reason, and what to do about it.
pub type Wording = (String, Vec<crate::model::Remedy>);
