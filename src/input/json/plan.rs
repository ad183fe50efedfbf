//! Reads `terraform show -json PLANFILE`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::JsonError;
use super::outline::OutlineJson;
use super::shown_state::{ShownState, mode};
use super::source::{AddressJson, Source, Text};
use crate::model::address::module_steps;
use crate::model::plan::{Importing, PlanForm, Reason};
use crate::model::state::{Output, provider_source};
use crate::model::tool::{Program, Tool};
use crate::model::{
    Action, Address, AttrPath, Attributes, Change, Map, Mode, Object, Plan, Set, Step, Value, Version,
};
use crate::support::parallel::{MANY_OBJECTS, both};

#[derive(Deserialize)]
pub struct PlanJson<'j> {
    pub format_version: Option<String>,
    terraform_version: Option<String>,
    variables: Option<BTreeMap<String, Variable>>,
    /// Only a copy of what `resource_changes` holds.
    #[serde(borrow)]
    planned_values: Option<&'j RawValue>,
    resource_changes: Option<Vec<ResourceChange<'j>>>,
    resource_drift: Option<Vec<ResourceChange<'j>>>,
    deferred_changes: Option<Vec<Deferred<'j>>>,
    output_changes: Option<BTreeMap<String, ChangeJson<'j>>>,
    prior_state: Option<ShownState<'j>>,
    configuration: Option<OutlineJson<'j>>,
    relevant_attributes: Option<Vec<RelevantAttribute>>,
    errored: Option<bool>,
    complete: Option<bool>,
    applyable: Option<bool>,
    timestamp: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Variable {
    #[serde(default)]
    value: Value,
}

#[derive(Deserialize)]
struct ResourceChange<'j> {
    /// Terraform 0.15.4 to 1.0.0 leave it out of drift, and give only its parts.
    #[serde(borrow)]
    address: Option<AddressJson<'j>>,
    module_address: Option<Text<'j>>,
    mode: Option<Text<'j>>,
    #[serde(rename = "type")]
    type_name: Option<Text<'j>>,
    name: Option<Text<'j>>,
    previous_address: Option<AddressJson<'j>>,
    deposed: Option<String>,
    provider_name: Option<Text<'j>>,
    action_reason: Option<Text<'j>>,
    change: ChangeJson<'j>,
}

#[derive(Deserialize)]
struct ChangeJson<'j> {
    #[serde(borrow)]
    actions: Vec<Text<'j>>,
    before: Option<&'j RawValue>,
    after: Option<&'j RawValue>,
    after_unknown: Option<&'j RawValue>,
    before_sensitive: Option<&'j RawValue>,
    after_sensitive: Option<&'j RawValue>,
    before_identity: Option<&'j RawValue>,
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
    address: Text<'j>,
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
            applyable: either(self.applyable, other.applyable)?,
            timestamp: either(self.timestamp, other.timestamp)?,
        })
    }

    pub fn is_plan(&self) -> bool {
        self.resource_changes.is_some()
            || self.planned_values.is_some()
            || (self.format_version.is_some()
                && (self.resource_drift.is_some() || self.configuration.is_some() || self.errored.is_some()))
    }

    fn tool(&self) -> Tool {
        /// From this version on Terraform writes `applyable`, and OpenTofu does not.
        const FIRST_APPLYABLE: Version = Version(1, 8, 0);
        let version = self.terraform_version.as_deref().and_then(Version::parse);
        let providers =
            self.resource_changes.iter().flatten().filter_map(|entry| entry.provider_name.as_ref());
        let program = match self.applyable {
            Some(_) => Program::Terraform,
            None if self.timestamp.is_some() && version >= Some(FIRST_APPLYABLE) => Program::OpenTofu,
            None => providers.map(|name| Program::by_registry(&name.0)).max().unwrap_or_default(),
        };
        Tool { program, version }
    }

    /// Whether it lists no changes although its other sections show that it had some.
    fn lacks_its_changes(&self) -> bool {
        let plans_objects = || self.planned_values.is_some_and(|values| values.get().contains("\"managed\""));
        let changes_output = |output: &ChangeJson| output.action() != Some(Action::NoOp);
        let has_work_unseen = self.applyable == Some(true)
            && self.resource_drift.as_ref().is_none_or(Vec::is_empty)
            && !self.output_changes.iter().flat_map(BTreeMap::values).any(changes_output);
        self.resource_changes.as_ref().is_none_or(Vec::is_empty) && (has_work_unseen || plans_objects())
    }

    pub fn read(self, source: &Source) -> Result<Plan, JsonError> {
        let (tool, lacks_its_changes) = (self.tool(), self.lacks_its_changes());
        let listed = self.resource_changes.unwrap_or_default();
        if listed.iter().any(|entry| entry.address.is_none()) {
            return Err(JsonError::Refused(
                "a change of the plan has no `address`; give the file as Terraform wrote it".into(),
            ));
        }
        let excerpt = match listed.iter().filter(|entry| !entry.change.has_known_actions()).count() {
            0 => lacks_its_changes.then(|| "its `resource_changes` have been taken out".to_owned()),
            count => Some(format!("{count} of its changes have an action that this tfsleuth does not know")),
        };
        let (drifted, own_source) = (self.resource_drift.unwrap_or_default(), source.for_another_thread());
        let is_large = listed.len() > MANY_OBJECTS;
        // An object with an entry that is spelled alike needs no second look, unless the plan is old or failed.
        let unlisted = |prior: &ShownState| {
            let entries = listed.iter().filter(|_| self.errored == Some(false));
            let mut spellings = Set::default();
            spellings.reserve(listed.len());
            spellings
                .extend(entries.filter_map(|entry| {
                    Some((entry.address.as_ref()?.json.get(), entry.deposed.as_deref()))
                }));
            prior.managed_without(&own_source(), &spellings)
        };
        let ((changes, drift), (outline, unlisted)) = both(
            is_large,
            || both(is_large, || changes_of(&listed, source), || changes_of(&drifted, &own_source())),
            || {
                let outline = self.configuration.as_ref().map(|outline| outline.read(own_source().input));
                (outline.transpose(), self.prior_state.as_ref().map(unlisted).transpose())
            },
        );
        let unlisted = unlisted?.unwrap_or_default();
        let mut plan = Plan {
            input: source.input,
            form: PlanForm::Json,
            tool,
            drift: drift?,
            changes: changes?,
            errored: self.errored,
            complete: self.complete,
            excerpt,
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
            plan.refresh_only = plan.changes.is_empty()
                && plan.errored != Some(true)
                && !lacks_its_changes
                && prior.has_managed();
            if plan.refresh_only {
                plan.refreshed = unlisted;
            } else {
                add_prior_objects(&mut plan, unlisted);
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
    if objects.is_empty() {
        return;
    }
    let entries =
        plan.changes.iter_mut().map(|change| ((change.address.clone(), change.deposed.clone()), change));
    let mut changes: Map<_, &mut Change> = entries.collect();
    for object in objects {
        match changes.get_mut(&(object.address.clone(), object.deposed.clone())) {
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
            previous_address: self
                .previous_address
                .as_ref()
                .map(|address| source.address(address))
                .transpose()?,
            importing: self.change.importing.as_ref().map(|importing| Importing { id: importing.id.clone() }),
            before,
            after,
            replace_paths,
            ..Change::new(
                self.address(source)?,
                action,
                self.address.as_ref().map_or(source.input.whole(), |written| source.place(written.json)),
            )
        })
    }

    fn address(&self, source: &Source) -> Result<Address, JsonError> {
        fn text<'n>(name: &'n Option<Text>) -> &'n str {
            name.as_ref().map_or("", |name| &name.0)
        }
        match &self.address {
            Some(written) => source.address(written),
            None => {
                let module = module_steps(text(&self.module_address)).0;
                Ok(Address::new(
                    module,
                    mode(text(&self.mode)),
                    text(&self.type_name),
                    text(&self.name),
                    None,
                ))
            }
        }
    }
}

impl ChangeJson<'_> {
    fn has_known_actions(&self) -> bool {
        match &self.actions[..] {
            [one, other] => matches!(
                (&*one.0, &*other.0),
                ("create", "delete" | "forget") | ("delete" | "forget", "create")
            ),
            all => all.len() == 1 && self.action().is_some(),
        }
    }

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
            before.with_resource_identity(keep(self.before_identity)?),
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
