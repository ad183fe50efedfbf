//! `provider-upgrade`: a state that the provider in use cannot read.

use super::errors::RunError;
use crate::diagnose::Context;
use crate::model::{Cause, Confidence, Finding, Remedy, RemedyKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mismatch {
    /// The state is from an older provider, and this one fails to convert it.
    CannotUpgrade,
    /// The state has a higher schema version than the provider.
    Newer,
}

/// By the words of Terraform and of the plugin framework. `text` is in lower case.
pub fn mismatch_in(text: &str) -> Option<Mismatch> {
    const CANNOT_UPGRADE: &[&str] = &[
        "unable to read previously saved state",
        "unable to upgrade resource state",
        "failed to decode resource from state",
        "invalid resource instance data in state",
    ];
    if text.starts_with("resource instance managed by newer provider version") {
        return Some(Mismatch::Newer);
    }
    CANNOT_UPGRADE.iter().any(|start| text.starts_with(start)).then_some(Mismatch::CannotUpgrade)
}

pub fn explain(context: &Context, error: &RunError, mismatch: Mismatch) -> Finding {
    let version = error.subject.version(context.workspace);
    let provider = version.map_or_else(|| "the provider in use".to_owned(), |it| format!("provider {it}"));
    let terraform = context.workspace.command();
    let (why, advice) = match mismatch {
        Mismatch::CannotUpgrade => (
            format!("another version of the provider wrote its state, and {provider} cannot convert that"),
            format!(
                "pin the provider to the version that last applied, and run `{terraform} init -upgrade`; then \
                 follow its upgrade guide, which may name a release to pass through, or try the newest"
            ),
        ),
        Mismatch::Newer => (
            format!("its state has a newer schema than {provider} knows"),
            format!(
                "allow the provider version that last applied, and run `{terraform} init -upgrade`. If this \
                 began with an upgrade, that release lowered the schema's version by mistake: go back, or past it"
            ),
        ),
    };
    let mut finding = error.finding(Cause::ProviderUpgrade, format!("{why}; the object itself is untouched"));
    finding.confidence = Confidence::Certain;
    let general = Remedy::new(RemedyKind::UpgradeProvider, advice);
    let mut finding = error.subject.advise(context, finding, &error.text, general);
    finding.remedies.extend(error.subject.address.iter().filter(|it| it.is_managed()).map(|address| {
        let forget = RemedyKind::Command(vec!["state".into(), "rm".into(), address.to_string()]);
        let advice =
            "to stay on this version, note the object's id, take it out of the state, and import it again";
        Remedy::new(forget, advice).hiding("until it is imported, a plan creates it a second time")
    }));
    finding
}
