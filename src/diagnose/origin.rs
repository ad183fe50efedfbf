//! How an object got into the state: by an import, or by Terraform creating it.
//! No field of a state says so, which leaves direct sightings and indirect signs.

use super::Context;
use crate::knowledge::FactKind;
use crate::model::transcript::{Operation, Progress};
use crate::model::{Address, AttrPath, Confidence, Evidence, Place, Proof, Value};
use crate::support::english::{agree, listed};

pub enum Origin {
    Imported { grounds: Grounds, evidence: Vec<Evidence> },
    Created(Evidence),
    Unknown,
}

/// What speaks for an import, the weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grounds {
    /// Arguments that get a default are null. A provider upgrade leaves the same.
    NullDefaults,
    /// A pack knows that the provider fills those in on create.
    KnownDefaults,
    /// The state has what only an import leaves, or an import block names the object and no plan says more.
    Trace,
    Seen,
}

impl Grounds {
    pub fn confidence(self) -> Confidence {
        match self {
            Grounds::NullDefaults => Confidence::Possible,
            Grounds::KnownDefaults | Grounds::Trace => Confidence::Likely,
            Grounds::Seen => Confidence::Certain,
        }
    }
}

impl Origin {
    /// No count of null defaults is proof.
    pub fn proof(&self) -> Option<Proof> {
        matches!(self, Origin::Imported { grounds: Grounds::Trace | Grounds::Seen, .. })
            .then_some(Proof::Import)
    }
}

/// This many defaults that are null at once are more than a provider upgrade usually adds.
const MANY_DEFAULTS: usize = 3;
/// Without a configuration, some of them may be arguments that someone has just added.
const MANY_ADDITIONS: usize = 5;

/// `stored` is the object as the state has it.
pub fn of(context: &Context, address: &Address, stored: &Value) -> Origin {
    let signs = signs(context, address, stored);
    match sighting(context, address) {
        Origin::Imported { grounds, mut evidence } => {
            evidence.extend(signs.into_iter().map(|(_, sign)| sign).take(1));
            Origin::Imported { grounds, evidence }
        }
        Origin::Unknown => match signs.iter().map(|(grounds, _)| *grounds).max() {
            Some(grounds) => {
                Origin::Imported { grounds, evidence: signs.into_iter().map(|(_, sign)| sign).collect() }
            }
            None => Origin::Unknown,
        },
        created => created,
    }
}

/// Whether an input shows the import, which takes no look at the object's values.
pub fn is_known_import(context: &Context, address: &Address) -> bool {
    let has_mark = || context.workspace.object(address).is_some_and(has_import_mark);
    match sighting(context, address) {
        Origin::Unknown => has_mark(),
        origin => matches!(origin, Origin::Imported { .. }),
    }
}

/// The plugin SDK writes this key at version 0 only when it imports.
fn has_import_mark(object: &crate::model::Object) -> bool {
    object.private.as_ref().and_then(|private| private.member("schema_version")?.as_str()) == Some("0")
}

/// An input that shows the import or the create itself. Of several, the last counts.
fn sighting(context: &Context, address: &Address) -> Origin {
    let imported =
        |grounds, place, text: &str| Origin::Imported { grounds, evidence: vec![Evidence::new(place, text)] };
    let workspace = context.workspace;
    let change = workspace.change(address);
    if let Some(change) = change.filter(|change| change.importing.is_some()) {
        return imported(Grounds::Seen, change.place, "this plan imports it");
    }
    let mut origin = Origin::Unknown;
    let mut destroyed = false;
    for event in workspace.events(address) {
        // The create that carries out this very plan says nothing of the object that it replaces.
        let after_plan = change.is_some_and(|change| {
            change.place.input == event.place.input && change.place.line < event.place.line
        });
        match event.operation {
            _ if after_plan => {}
            Operation::Import => origin = imported(Grounds::Seen, event.place, "it was imported"),
            Operation::Delete => destroyed = true,
            Operation::Create if !destroyed && !matches!(event.progress, Progress::Running { .. }) => {
                origin = Origin::Created(Evidence::new(
                    event.place,
                    "Terraform created it, so no import left it incomplete",
                ));
            }
            _ => {}
        }
    }
    // An import block that a plan does not carry out was applied earlier, perhaps long before the last edit.
    let evaluator = context.evaluators.sources.as_ref().filter(|_| change.is_none());
    let declared = evaluator
        .filter(|evaluator| evaluator.import_id(address).is_some())
        .map(|evaluator| evaluator.config);
    match (origin, declared) {
        (Origin::Unknown, Some(config)) => {
            imported(Grounds::Trace, config.input.whole(), "an import block names it")
        }
        (origin, _) => origin,
    }
}

/// What a state shows only after an import.
fn signs(context: &Context, address: &Address, stored: &Value) -> Vec<(Grounds, Evidence)> {
    let workspace = context.workspace;
    let change = workspace.change(address).filter(|change| change.action.destroys());
    let object = workspace.object(address);
    let Some(place): Option<Place> = change.map(|change| change.place).or(object.map(|object| object.place))
    else {
        return Vec::new();
    };
    let mut signs = Vec::new();
    if let Some(object) = object.filter(|object| has_import_mark(object)) {
        signs.push((
            Grounds::Trace,
            Evidence::new(object.place, "the provider's private record has the mark that an import leaves"),
        ));
    }
    let unset: Vec<(AttrPath, Option<&Value>)> = match change {
        Some(change) => {
            let wanted = change
                .after
                .value()
                .members()
                .filter(|(_, value)| !value.is_empty() && **value != Value::Unknown);
            let unset = wanted.filter(|(name, _)| stored.member(name).is_none_or(Value::is_null));
            unset.map(|(name, value)| (AttrPath::attr(name), Some(value))).collect()
        }
        None => stored
            .members()
            .filter(|(_, value)| value.is_null())
            .map(|(name, _)| (AttrPath::attr(name), None))
            .collect(),
    };
    let has = |kind, path: &AttrPath| context.fact(address, kind, path).is_some();
    let is_required = |path: &AttrPath| match context.field(address, path) {
        Some(field) => field.required && !field.write_only,
        None => {
            has(FactKind::Required, path)
                || context.known(address).import_hint(path).is_some_and(|hint| hint.required)
        }
    };
    let required: Vec<_> = unset.iter().map(|(path, _)| path).filter(|path| is_required(path)).collect();
    if !required.is_empty() {
        let is = agree(required.len(), "is", "are");
        let text = format!("{} {is} required on create, yet null in the state", listed(&required));
        signs.push((Grounds::Trace, Evidence::new(place, text)));
    }
    let body = workspace.declaration(address).map(|resource| &resource.block.body);
    let older = unset.iter().filter(|(path, _)| !has(FactKind::AddedDefault, path));
    let by_pack: Vec<_> =
        older.clone().map(|(path, _)| path).filter(|path| has(FactKind::Default, path)).collect();
    let by_plan = older.filter(|(path, wanted)| match (body, wanted) {
        (Some(body), Some(wanted)) => wanted.scalar_text().is_some() && body.setting(path).is_none(),
        (None, Some(wanted)) => matches!(wanted, Value::Bool(_) | Value::Number(_)),
        (_, None) => false,
    });
    let by_plan: Vec<_> = by_plan.map(|(path, _)| path).collect();
    let defaults = match (by_pack.len(), by_plan.len(), body) {
        (packed, planned, Some(_)) if planned >= MANY_DEFAULTS && planned > packed => {
            Some((if packed >= 2 { Grounds::KnownDefaults } else { Grounds::NullDefaults }, by_plan))
        }
        (2.., ..) => Some((Grounds::KnownDefaults, by_pack)),
        // A single null default counts only where it is not itself the argument that is to be explained.
        (1, ..) if change.is_none_or(|change| !change.replace_paths.contains(by_pack[0])) => {
            Some((Grounds::NullDefaults, by_pack))
        }
        (_, MANY_ADDITIONS.., None) => Some((Grounds::NullDefaults, by_plan)),
        _ => None,
    };
    if let Some((grounds, paths)) = defaults {
        let have = agree(paths.len(), "gets a default on create, yet is", "get defaults on create, yet are");
        signs.push((
            grounds,
            Evidence::new(place, format!("{} {have} null in the state, as after an import", listed(&paths))),
        ));
    }
    signs
}
