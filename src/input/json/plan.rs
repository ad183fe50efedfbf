//! Reads `terraform show -json PLANFILE`.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::JsonError;
use super::outline::OutlineJson;
use super::shown_state::ShownState;
use super::source::Source;
use crate::model::plan::{Importing, PlanForm, Reason};
use crate::model::state::{Output, provider_source};
use crate::model::{
    Action, Address, AttrPath, Attributes, Change, Map, Mode, Object, Plan, Step, Value, Version,
};
use crate::support::parallel::{MANY_OBJECTS, both};

#[derive(Deserialize)]
pub struct PlanJson<'j> {
    pub format_version: Option<String>,
    terraform_version: Option<String>,
    variables: Option<BTreeMap<String, Variable>>,
    /// Only a copy of what `resource_changes` holds.
    planned_values: Option<IgnoredAny>,
    #[serde(borrow)]
    resource_changes: Option<Vec<ResourceChange<'j>>>,
    resource_drift: Option<Vec<ResourceChange<'j>>>,
    deferred_changes: Option<Vec<Deferred<'j>>>,
    output_changes: Option<BTreeMap<String, ChangeJson<'j>>>,
    prior_state: Option<ShownState<'j>>,
    configuration: Option<OutlineJson<'j>>,
    relevant_attributes: Option<Vec<RelevantAttribute>>,
    errored: Option<bool>,
    complete: Option<bool>,
}

#[derive(Deserialize)]
struct Variable {
    #[serde(default)]
    value: Value,
}

#[derive(Deserialize)]
struct ResourceChange<'j> {
    #[serde(borrow)]
    address: &'j RawValue,
    previous_address: Option<&'j RawValue>,
    deposed: Option<String>,
    provider_name: Option<Name<'j>>,
    action_reason: Option<Name<'j>>,
    change: ChangeJson<'j>,
}

/// A string that is borrowed from the buffer unless it has escapes.
#[derive(Deserialize)]
struct Name<'j>(#[serde(borrow)] Cow<'j, str>);

#[derive(Deserialize)]
struct ChangeJson<'j> {
    #[serde(borrow)]
    actions: Vec<Name<'j>>,
    before: Option<&'j RawValue>,
    after: Option<&'j RawValue>,
    after_unknown: Option<&'j RawValue>,
    before_sensitive: Option<&'j RawValue>,
    after_sensitive: Option<&'j RawValue>,
    replace_paths: Option<Vec<Value>>,
    importing: Option<ImportingJson>,
}

#[derive(Deserialize)]
struct ImportingJson {
    id: Option<String>,
}

#[derive(Deserialize)]
struct Deferred<'j> {
    #[serde(borrow)]
    resource_change: DeferredChange<'j>,
}

#[derive(Deserialize)]
struct DeferredChange<'j> {
    #[serde(borrow)]
    address: Name<'j>,
}

#[derive(Deserialize)]
struct RelevantAttribute {
    resource: String,
    #[serde(default)]
    attribute: Value,
}

impl PlanJson<'_> {
    /// The sections of both. `None` where both have the same one.
    pub fn joined(self, other: Self) -> Option<Self> {
        fn either<T>(one: Option<T>, other: Option<T>) -> Option<Option<T>> {
            (one.is_none() || other.is_none()).then(|| one.or(other))
        }
        Some(Self {
            format_version: either(self.format_version, other.format_version)?,
            terraform_version: either(self.terraform_version, other.terraform_version)?,
            variables: either(self.variables, other.variables)?,
            planned_values: either(self.planned_values, other.planned_values)?,
            resource_changes: either(self.resource_changes, other.resource_changes)?,
            resource_drift: either(self.resource_drift, other.resource_drift)?,
            deferred_changes: either(self.deferred_changes, other.deferred_changes)?,
            output_changes: either(self.output_changes, other.output_changes)?,
            prior_state: either(self.prior_state, other.prior_state)?,
            configuration: either(self.configuration, other.configuration)?,
            relevant_attributes: either(self.relevant_attributes, other.relevant_attributes)?,
            errored: either(self.errored, other.errored)?,
            complete: either(self.complete, other.complete)?,
        })
    }

    pub fn is_plan(&self) -> bool {
        self.resource_changes.is_some()
            || self.planned_values.is_some()
            || (self.format_version.is_some()
                && (self.resource_drift.is_some() || self.configuration.is_some() || self.errored.is_some()))
    }

    pub fn read(self, source: &Source) -> Result<Plan, JsonError> {
        let listed = self.resource_changes.unwrap_or_default();
        let unreadable = listed.iter().filter(|entry| entry.change.action().is_none()).count();
        let (drifted, own_source) = (self.resource_drift.unwrap_or_default(), source.for_another_thread());
        let (changes, (drift, outline)) = both(
            listed.len() > MANY_OBJECTS,
            || changes_of(&listed, source),
            || {
                let outline = self.configuration.as_ref().map(|outline| outline.read(own_source().input));
                (changes_of(&drifted, &own_source()), outline.transpose())
            },
        );
        let mut plan = Plan {
            input: source.input,
            form: PlanForm::Json,
            tool_version: self.terraform_version.as_deref().and_then(Version::parse),
            drift: drift?,
            changes: changes?,
            errored: self.errored,
            complete: self.complete,
            excerpt: (unreadable > 0).then(|| {
                format!("{unreadable} of its changes have an action that this tfsleuth does not know")
            }),
            outline: outline?,
            variables: self
                .variables
                .into_iter()
                .flatten()
                .map(|(name, variable)| (name, variable.value))
                .collect(),
            ..Plan::default()
        };
        for entry in self.deferred_changes.into_iter().flatten() {
            // An instance whose key is not known yet is written `[*]`.
            plan.deferred.extend(entry.resource_change.address.0.replace("[*]", "").parse().ok());
        }
        for entry in self.relevant_attributes.into_iter().flatten() {
            plan.relevant_attributes
                .extend(entry.resource.parse().ok().map(|at| (at, path(&entry.attribute))));
        }
        if let Some(prior) = &self.prior_state {
            plan.data_sources = prior.objects(source, |mode| mode == Mode::Data)?;
            plan.refresh_only = plan.changes.is_empty() && plan.errored != Some(true) && prior.has_managed();
            if !plan.refresh_only && plan.errored != Some(false) {
                add_prior_objects(&mut plan, prior.objects(source, |mode| mode == Mode::Managed)?);
            }
            if plan.refresh_only {
                plan.refreshed = prior.objects(source, |mode| mode == Mode::Managed)?;
            }
        }
        // Where every object is gone, a normal plan would create again those that are declared.
        let is_declared = |gone: &Change| {
            plan.outline.as_ref().is_some_and(|outline| outline.resource(&gone.address).is_some())
        };
        plan.refresh_only |=
            plan.changes.is_empty() && plan.errored != Some(true) && plan.drift.iter().any(is_declared);
        for (name, change) in self.output_changes.into_iter().flatten() {
            let (before, after) = change.sides(source)?;
            let output = |side: Attributes| Output {
                name: name.clone(),
                sensitive: !side.sensitive_paths().is_empty(),
                value: side.peek().into_owned(),
            };
            plan.prior_outputs.push(output(before));
            plan.outputs.push(output(after));
        }
        Ok(plan)
    }
}

fn changes_of(entries: &[ResourceChange], source: &Source) -> Result<Vec<Change>, JsonError> {
    let mut changes = Vec::with_capacity(entries.len());
    for entry in entries {
        changes.push(entry.read(source)?);
    }
    Ok(changes)
}

/// An old or failed plan says some things only in its `prior_state`.
fn add_prior_objects(plan: &mut Plan, objects: Vec<Object>) {
    let current = plan.changes.iter_mut().filter(|change| change.deposed.is_none());
    let mut changes: Map<Address, &mut Change> =
        current.map(|change| (change.address.clone(), change)).collect();
    for object in objects.into_iter().filter(|object| object.deposed.is_none()) {
        match changes.get_mut(&object.address) {
            Some(change) if object.tainted && change.action == Action::Replace => {
                change.reason.get_or_insert(Reason::Tainted);
            }
            Some(_) => {}
            None => plan.left_out.push(object),
        }
    }
}

impl ResourceChange<'_> {
    fn read(&self, source: &Source) -> Result<Change, JsonError> {
        let action = self.change.action().unwrap_or(Action::Update);
        let (before, after) = self.change.sides(source)?;
        let mut replace_paths: Vec<_> = self.change.replace_paths.iter().flatten().map(path).collect();
        // Providers list them in no fixed order.
        replace_paths.sort();
        replace_paths.dedup();
        Ok(Change {
            deposed: self.deposed.clone().filter(|key| !key.is_empty()),
            provider: self.provider_name.as_ref().map(|name| provider_source(&name.0)),
            create_before_destroy: action == Action::Replace
                && self.change.actions.first().is_some_and(|first| first.0 == "create"),
            reason: self.action_reason.as_ref().and_then(|name| Reason::from_name(&name.0)),
            previous_address: self.previous_address.map(|address| source.address(address)).transpose()?,
            importing: self.change.importing.as_ref().map(|importing| Importing { id: importing.id.clone() }),
            before,
            after,
            replace_paths,
            ..Change::new(source.address(self.address)?, action, source.place(self.address))
        })
    }
}

impl ChangeJson<'_> {
    /// Destruction is judged by the actions alone: a forget carries a reason that says "delete".
    fn action(&self) -> Option<Action> {
        let has = |name: &str| self.actions.iter().any(|action| action.0 == name);
        Some(match &self.actions[..] {
            _ if has("delete") && has("create") => Action::Replace,
            _ if has("delete") => Action::Delete,
            _ if has("forget") => Action::Forget,
            [only] => match &*only.0 {
                "no-op" => Action::NoOp,
                "create" => Action::Create,
                "update" => Action::Update,
                "read" | "open" => Action::Read,
                _ => return None,
            },
            _ => return None,
        })
    }

    fn sides(&self, source: &Source) -> Result<(Attributes, Attributes), JsonError> {
        let keep = |part| source.keep(part);
        let before = Attributes::lazy(keep(self.before)?, None, keep(self.before_sensitive)?);
        Ok((
            before,
            Attributes::lazy(keep(self.after)?, keep(self.after_unknown)?, keep(self.after_sensitive)?),
        ))
    }
}

/// A step into a set is written as the whole element, so the path ends before one.
pub fn path(steps: &Value) -> AttrPath {
    let mut path = AttrPath::default();
    for step in steps.elements() {
        match (step, step.scalar_text().and_then(|text| text.parse().ok())) {
            (Value::String(name), _) => path.push_name(name),
            (Value::Number(_), Some(index)) => path.0.push(Step::Index(index)),
            _ => break,
        }
    }
    path
}
