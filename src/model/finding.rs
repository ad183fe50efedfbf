//! What a rule concludes. Nothing here is masked yet, so none of it is printed as it is.
//!
//! Prose may name addresses, paths, versions and calls, and may quote messages: all of it is
//! searched for secrets later. It must not spell out an attribute's value, because a short secret
//! is known only by where it stands. Values go in a [`Comparison`].

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Ignoring;
use super::address::Address;
use super::cause::Cause;
use super::files::Span;
use super::path::AttrPath;
use super::place::Place;
use super::plan::{Action, Change};
use super::transfer::Transfer;
use super::value::Value;

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    Warning,
    Error,
}

/// How well the inputs support a finding's cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    Possible,
    Likely,
    Certain,
}

/// What in the inputs establishes a finding, so that tfsleuth may act on it. A finding without
/// one only explains: no fix of it is safe, and no approval passes through it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proof {
    /// An expression of the configuration refers to the object that the finding follows from.
    Reference,
    /// The old value is that object's own id.
    UpstreamId,
    /// An input shows the import, or the state has what only an import leaves.
    Import,
    /// A reply of the API holds the value that the state lacks.
    ApiReply,
    /// Both addresses have the name or id that tells one object from another.
    SameObject,
    /// Both spellings are known to mean one value.
    SameValue,
}

/// One cause at one object, or a fault of the whole run.
#[derive(Clone, Debug)]
pub struct Finding {
    pub address: Option<Address>,
    pub deposed: Option<String>,
    pub action: Option<Action>,
    pub cause: Cause,
    pub severity: Severity,
    pub confidence: Confidence,
    /// Read it with [`Finding::proof`].
    pub proof: Option<Proof>,
    pub paths: Vec<AttrPath>,
    /// Where the chain starts: a managed resource, or a data source.
    pub root: Option<Address>,
    /// The step before this one in the chain.
    pub via: Option<Address>,
    pub to: Option<Address>,
    /// What happens, as the words after the address: `lacks an address`. Where this is `None`,
    /// the planned action says it. With no address, it is the whole headline.
    pub headline: Option<String>,
    /// The reason, in a sentence that starts in lower case and has no full stop.
    pub why: String,
    /// Where in the configuration. By default, the first path's argument, or else the resource.
    pub span: Option<Span>,
    /// The words under that source line.
    pub label: Option<String>,
    pub comparisons: Vec<Comparison>,
    pub evidence: Vec<Evidence>,
    /// The best first.
    pub remedies: Vec<Remedy>,
    /// Only with a base.
    pub blame: Option<Blame>,
}

#[derive(Clone, Debug)]
pub struct Evidence {
    pub text: String,
    pub place: Place,
}

/// Where a value was seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum View {
    Configuration,
    Plan,
    /// The state before the refresh, or the older of two.
    EarlierState,
    State,
    Api,
}

/// One path as several views have it.
#[derive(Clone, Debug)]
pub struct Comparison {
    pub path: AttrPath,
    pub views: Vec<(View, Value)>,
    /// `None` where it is no difference from the configuration.
    pub effect: Option<Effect>,
    /// Where the value is written, the best place to edit first.
    pub sources: Vec<Source>,
    /// The configuration makes the value from a secret.
    pub is_secret: bool,
}

/// What a difference from the configuration does at the next apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Effect {
    /// The provider may take the two values as equal, or decides case by case.
    Unknown,
    /// The object is changed in place.
    Update,
    /// The object is replaced.
    Replace,
}

#[derive(Clone, Debug)]
pub struct Source {
    pub span: Span,
    /// From there to the argument.
    pub way: Vec<Waypoint>,
}

/// A variable, a local, an output or an argument that a value passes through.
#[derive(Clone, Debug)]
pub struct Waypoint {
    pub name: String,
    pub span: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct Remedy {
    pub kind: RemedyKind,
    /// What to do, in words.
    pub advice: String,
    /// What doing so would hide or cost.
    pub hides: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RemedyKind {
    IgnoreChanges(Ignoring),
    /// Each path with the object's real value.
    SetArguments(Vec<(AttrPath, Value)>),
    /// Describes the object as it is. Each comparison's path gets the state's value, unless it is to be ignored.
    Adopt {
        ignore: Vec<AttrPath>,
        sets_values: bool,
        changes_identity: bool,
    },
    /// What the provider refuses: arguments and blocks to take out, and values to write as null.
    Repair {
        dropped: Vec<Span>,
        nulled: Vec<Span>,
    },
    /// A `moved` block from the finding's address to its `to`.
    Move,
    /// The same, within one `count`, where the old index is still in use.
    ShiftIndex,
    /// A `removed` block that keeps the object.
    Forget,
    /// The same, for an object that another workspace takes over.
    HandOver(Transfer),
    /// The `import` block that takes it over.
    TakeOver(Transfer),
    /// Delete the `depends_on` whose name is at this span.
    DropDependsOn(Span),
    /// A change to the configuration that only its author can make.
    EditConfig,
    UpgradeProvider,
    /// The arguments of `terraform` or `tofu`, not yet quoted.
    Command(Vec<String>),
    /// An `import` block, and the command that does the same. Either part may be a placeholder.
    Import {
        to: String,
        id: String,
    },
    /// A step outside Terraform, or a decision.
    Advice,
}

impl Finding {
    /// An error that the inputs make likely. Set the other fields with struct update syntax.
    pub fn new(address: Option<&Address>, cause: Cause, why: impl Into<String>) -> Self {
        Self {
            address: address.cloned(),
            deposed: None,
            action: None,
            cause,
            severity: Severity::Error,
            confidence: Confidence::Likely,
            proof: None,
            paths: Vec::new(),
            root: None,
            via: None,
            to: None,
            headline: None,
            why: why.into(),
            span: None,
            label: None,
            comparisons: Vec::new(),
            evidence: Vec::new(),
            remedies: Vec::new(),
            blame: None,
        }
    }

    pub fn about(change: &Change, cause: Cause, why: impl Into<String>) -> Self {
        let finding = Self::new(Some(&change.address), cause, why);
        Self { deposed: change.deposed.clone(), action: Some(change.action), ..finding }
    }

    /// Whatever lowered a finding's confidence to a guess has taken its proof away too.
    pub fn proof(&self) -> Option<Proof> {
        self.proof.filter(|_| self.confidence > Confidence::Possible)
    }

    /// Whether it is only an effect of the root of a chain.
    pub fn follows(&self) -> bool {
        self.cause == Cause::UpstreamChange && self.root.is_some()
    }

    /// Takes in another finding of the same object and cause.
    pub fn absorb(&mut self, other: Finding) {
        if other.severity > Severity::Note && other.why != self.why {
            self.why = format!("{}; {}", self.why, other.why);
        }
        self.severity = self.severity.max(other.severity);
        self.proof = self.proof.and(other.proof);
        self.blame = [self.blame.take(), other.blame]
            .into_iter()
            .flatten()
            .reduce(|one, other| Blame::all([one, other]));
        self.paths.extend(other.paths);
        self.comparisons.extend(other.comparisons);
    }

    pub fn with_paths(self, paths: Vec<AttrPath>) -> Self {
        Self { paths, ..self }
    }

    pub fn destroys(&self) -> bool {
        self.action.is_some_and(Action::destroys)
    }
}

impl Comparison {
    pub fn new(path: AttrPath, views: Vec<(View, Value)>) -> Self {
        Self { path, views, effect: None, sources: Vec::new(), is_secret: false }
    }

    pub fn with_effect(self, effect: impl Into<Option<Effect>>) -> Self {
        Self { effect: effect.into(), ..self }
    }

    pub fn view(&self, wanted: View) -> Option<&Value> {
        self.views.iter().find(|(view, _)| *view == wanted).map(|(_, value)| value)
    }
}

impl Evidence {
    pub fn new(place: Place, text: impl Into<String>) -> Self {
        Self { text: text.into(), place }
    }
}

impl Remedy {
    pub fn new(kind: RemedyKind, advice: impl Into<String>) -> Self {
        Self { kind, advice: advice.into(), hides: None }
    }

    pub fn hiding(self, hides: impl Into<String>) -> Self {
        Self { hides: Some(hides.into()), ..self }
    }
}

/// What the change under review has to do with a finding.
#[derive(Clone, Debug, PartialEq)]
pub enum Blame {
    ThisChange(Vec<Edit>),
    /// Both revisions are proven to ask for the same thing.
    NotThisChange,
    /// With the reason.
    Unknown(String),
}

/// A run of changed lines.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub file: std::path::PathBuf,
    /// Counted from 1, on `side`.
    pub lines: std::ops::RangeInclusive<usize>,
    pub side: Side,
    /// In the base's files, and in the head's. `None` where the file is not there.
    pub removed: Option<Span>,
    pub added: Option<Span>,
}

/// The revision whose lines are meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Side {
    /// As it is now.
    Head,
    /// As it was, for lines that were only deleted.
    Base,
}

impl Blame {
    /// One guilty part makes the whole guilty, and one unknown part keeps it from being cleared.
    pub fn all(parts: impl IntoIterator<Item = Blame>) -> Self {
        parts.into_iter().fold(Blame::NotThisChange, |all, part| match (all, part) {
            (Blame::ThisChange(edits), Blame::ThisChange(more)) => {
                Blame::ThisChange(Edit::joined([edits, more].concat()))
            }
            (guilty @ Blame::ThisChange(_), _) | (_, guilty @ Blame::ThisChange(_)) => guilty,
            (Blame::NotThisChange, other) | (other, _) => other,
        })
    }
}

impl Edit {
    /// Each once, in the order of the files.
    pub fn joined(mut edits: Vec<Edit>) -> Vec<Edit> {
        edits.sort_by_key(|edit| {
            (edit.file.clone(), *edit.lines.start(), std::cmp::Reverse(*edit.lines.end()))
        });
        edits.dedup_by(|next, kept| {
            next.file == kept.file && next.side == kept.side && kept.lines.contains(next.lines.end())
        });
        edits
    }
}
