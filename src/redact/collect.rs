//! Gathers what is secret from every input, whether or not a finding concerns it.

use super::secrets::{Secrets, lies_in};
use crate::credentials::{is_credential_name, may_hold_credential};
use crate::eval::references::{Found, References, Reliance, Standing};
use crate::eval::{Trait, has_trait};
use crate::join::Workspace;
use crate::knowledge::{FactKind, Knowledge};
use crate::model::address::ModuleStep;
use crate::model::config::{Body, Configuration, Module};
use crate::model::expr::{Expr, ExprKind};
use crate::model::reply::{ReplyContent, SavedReply};
use crate::model::schema::Field;
use crate::model::state::Output;
use crate::model::traffic::Log;
use crate::model::transcript::Transcript;
use crate::model::variables::Assignment;
use crate::model::{Address, AttrPath, Attributes, Change, Key, Map, Object, Plan, Set, State, Value};

impl Secrets {
    pub fn of(workspaces: &[Workspace], knowledge: &Knowledge) -> Self {
        let mut secrets = Self::default();
        for workspace in workspaces {
            Collector {
                secrets: &mut secrets,
                workspace,
                knowledge,
                traced: Set::default(),
                names: Map::default(),
            }
            .everything();
        }
        secrets
    }
}

fn dotted(path: &str) -> AttrPath {
    path.split('.').fold(AttrPath::default(), |path, name| path.child(name))
}

fn sensitive_fields(field: &Field, path: &AttrPath, found: &mut Vec<AttrPath>) {
    for (name, inner) in &field.fields {
        let mut inside = Vec::new();
        sensitive_fields(inner, &path.child(name), &mut inside);
        // A path through a map has a key that no schema can name.
        let whole =
            inner.sensitive || (inner.shape == crate::model::schema::Shape::Map && !inside.is_empty());
        found.extend(if whole { vec![path.child(name)] } else { inside });
    }
}

fn follow_path<'c>(
    config: &'c Configuration,
    address: &Address,
    path: &AttrPath,
    visit: impl FnMut(Found<'c>, Reliance),
) {
    if let Some(resource) = config.resource(address) {
        let standing = Standing::in_resource(config, address);
        References::new(config, visit).follow_path(&standing, &resource.block, path.steps(), Reliance::Firm);
    }
}

fn constant_of(found: Found<'_>) -> Option<&Expr> {
    if let Found::Constant(expr) = found { Some(expr) } else { None }
}

struct Collector<'w> {
    secrets: &'w mut Secrets,
    workspace: &'w Workspace,
    knowledge: &'w Knowledge,
    /// The marks already followed to their source, by block.
    traced: Set<(String, AttrPath)>,
    /// Whether each name that was met is a credential's.
    names: Map<String, bool>,
}

impl Collector<'_> {
    // Each part of the model is taken apart with no `..`, so that the compiler asks about every new field.

    fn everything(&mut self) {
        let Workspace {
            plan,
            other_forms,
            states,
            sources,
            base,
            terminal,
            logs,
            replies,
            name: _,
            title: _,
            schemas: _,
            index: _,
        } = self.workspace;
        plan.iter().chain(other_forms).for_each(|plan| self.plan(plan));
        for State { objects, outputs, input: _, tool: _, serial: _, lineage: _, partial: _ } in states {
            objects.iter().for_each(|object| self.stored(object));
            self.outputs(outputs);
        }
        sources.iter().for_each(|config| self.configuration(config));
        base.iter().for_each(|base| self.configuration(&base.config));
        terminal.iter().for_each(|transcript| self.transcript(transcript));
        for log in logs {
            // The reader has put the credentials of calls and dumps, kept or not, in `secrets`.
            let Log {
                transcript,
                secrets,
                exchanges: _,
                dumps: _,
                last_words,
                bad_exits,
                denials,
                input: _,
                plan_failed: _,
                ended: _,
                notices: _,
            } = log;
            self.transcript(transcript);
            secrets.iter().for_each(|secret| self.secrets.add(secret));
            denials.iter().for_each(|denial| self.secrets.add_inside(&denial.text));
            last_words.iter().chain(bad_exits).for_each(|remark| self.secrets.add_inside(&remark.text));
        }
        for SavedReply { content, input: _, status: _ } in replies {
            match content {
                ReplyContent::Data(value) => self.secrets.add_by_name(value),
                ReplyContent::Html { text, title: _ } => self.secrets.add_inside(text),
            }
        }
    }

    fn transcript(&mut self, transcript: &Transcript) {
        let Transcript {
            outputs,
            diagnostics,
            events,
            panics,
            input: _,
            unit: _,
            commands: _,
            failures: _,
            tool: _,
            provider_versions: _,
        } = transcript;
        self.outputs(outputs);
        let said = diagnostics
            .iter()
            .flat_map(|error| [&error.summary, &error.detail])
            .chain(panics.iter().map(|panic| &panic.message));
        said.chain(events.iter().filter_map(|event| event.id.as_ref()))
            .for_each(|text| self.secrets.add_inside(text));
    }

    fn outputs(&mut self, outputs: &[Output]) {
        outputs.iter().for_each(|Output { name, sensitive, value }| self.named(name, *sensitive, value));
    }

    fn stored(&mut self, object: &Object) {
        let Object {
            address,
            attributes,
            private,
            deposed: _,
            place: _,
            provider: _,
            provider_configuration: _,
            tainted: _,
        } = object;
        self.object(address, attributes);
        private.iter().for_each(|private| self.secrets.add_by_name(private));
    }

    fn plan(&mut self, plan: &Plan) {
        let Plan {
            changes,
            drift,
            data_sources,
            refreshed,
            left_out,
            outline,
            variables,
            outputs,
            prior_outputs,
            input: _,
            form: _,
            unit: _,
            tool: _,
            errored: _,
            complete: _,
            deferred: _,
            excerpt: _,
            refresh_only: _,
            relevant_attributes: _,
        } = plan;
        for (change, is_drift) in
            changes.iter().map(|it| (it, false)).chain(drift.iter().map(|it| (it, true)))
        {
            let Change {
                address,
                before,
                after,
                importing,
                deposed: _,
                place: _,
                provider: _,
                action: _,
                create_before_destroy: _,
                reason: _,
                previous_address: _,
                replace_paths: _,
                partial: _,
                unindexed: _,
                inexact: _,
                changed_unseen: _,
            } = change;
            self.object(address, before);
            // What a refresh found is where the planned change starts.
            let planned = || self.workspace.change(address).filter(|_| is_drift);
            if !after.repeats(before) && !planned().is_some_and(|planned| after.repeats(&planned.before)) {
                self.object(address, after);
            }
            self.unmarked_by_author(change);
            // Text shows the id that a secret was imported by, and withholds the secret itself.
            if let Some(id) = importing.as_ref().and_then(|importing| importing.id.as_deref())
                && change.before.value().any(&|value| *value == Value::Withheld)
                && change.before.id() != Some(id)
            {
                self.secrets.add(id);
            }
        }
        data_sources.iter().chain(refreshed).chain(left_out).for_each(|object| self.stored(object));
        self.outputs(outputs);
        self.outputs(prior_outputs);
        outline.iter().for_each(|outline| self.configuration(outline));
        for (name, value) in variables {
            let declared = plan.outline.as_ref().and_then(|outline| outline.root.variables.get(name));
            self.named(name, declared.is_some_and(|variable| variable.sensitive), value);
        }
    }

    /// `nonsensitive()` takes the mark off a sensitive variable, which hides its old value too.
    fn unmarked_by_author(&mut self, change: &Change) {
        let Some(config) =
            self.workspace.configuration_of(&change.address).filter(|_| !change.replace_paths.is_empty())
        else {
            return;
        };
        for path in &change.replace_paths {
            let mut is_fed = false;
            follow_path(config, &change.address, path, |found, _| {
                is_fed |= matches!(found, Found::RootVariable(name) if config.root.variables.get(name).is_some_and(|it| it.sensitive));
            });
            if is_fed {
                self.secrets.mark(&change.address, path.clone());
            }
        }
    }

    fn named(&mut self, name: &str, sensitive: bool, value: &Value) {
        if sensitive || (is_credential_name(name) && !self.names_instances(name, value)) {
            self.secrets.add_all(value)
        } else {
            self.secrets.add_by_name(value)
        }
    }

    fn is_credential(&self, name: &str, written: Option<Value>) -> bool {
        is_credential_name(name) && !written.is_some_and(|value| self.names_instances(name, &value))
    }

    /// A list called `secrets` that gives a `for_each` its keys holds their names, which every plan prints.
    fn names_instances(&self, name: &str, value: &Value) -> bool {
        let is_key = |text: &Value| {
            let keys = self.workspace.addresses().flat_map(|address| {
                address.module().iter().map(|step| step.key.as_ref()).chain([address.key()])
            });
            keys.flatten().any(|key| matches!(key, Key::Name(key) if Some(&**key) == text.as_str()))
        };
        name.to_lowercase().ends_with("secrets") && value.elements().first().is_some_and(is_key)
    }

    fn object(&mut self, address: &Address, attributes: &Attributes) {
        let mut marks = attributes.sensitive_paths();
        if !marks.is_empty() {
            self.secrets.marked.entry(address.clone()).or_default().extend(marks.iter().cloned());
        }
        let exact = marks.len();
        marks.extend(self.marks_of_type(address).iter().cloned());
        if marks.is_empty()
            && attributes.raw_text().is_some_and(|json| !may_hold_credential(json, &mut self.names))
        {
            return;
        }
        let value = attributes.peek();
        self.secrets.add_by_name(&value);
        marks[..exact].iter().for_each(|mark| self.secrets.add_all(value.at(mark)));
        if marks.len() > exact {
            value.for_each_leaf(&mut |path, leaf| {
                if marks[exact..].iter().any(|mark| lies_in(path, mark)) {
                    self.secrets.add_all(leaf);
                }
            });
        }
        if let Some(config) = self.workspace.sources.as_deref() {
            marks.retain(|mark| self.traced.insert((address.block().into(), mark.clone())));
            for mark in &marks {
                let mut constants = Vec::new();
                follow_path(config, address, mark, |found, _| constants.extend(constant_of(found)));
                self.written(config, &constants);
            }
        }
    }

    fn marks_of_type(&mut self, address: &Address) -> &[AttrPath] {
        if !self.secrets.marked_in_type.contains_key(address.type_name()) {
            let known = self.knowledge.of_type(address.type_name(), self.workspace.provider(address));
            let by_pack = known.facts(FactKind::Sensitive).flat_map(|fact| &fact.paths).map(String::as_str);
            let by_hint = known.import_hints().iter().filter(|hint| hint.sensitive).map(|hint| hint.path);
            let mut marks: Vec<AttrPath> = by_pack.map(dotted).chain(by_hint.map(dotted)).collect();
            let schemas = &self.workspace.schemas;
            for schema in [&schemas.resources, &schemas.data_sources]
                .iter()
                .filter_map(|all| all.get(address.type_name()))
            {
                sensitive_fields(schema, &AttrPath::default(), &mut marks);
            }
            self.secrets.marked_in_type.insert(address.type_name().into(), marks);
        }
        &self.secrets.marked_in_type[address.type_name()]
    }

    fn configuration(&mut self, config: &Configuration) {
        for (name, assignments) in &config.assignments {
            let sensitive = config.root.variables.get(name).is_some_and(|variable| variable.sensitive);
            for assignment in assignments {
                match assignment {
                    Assignment::Automatic(argument) | Assignment::NamedFile(argument) => {
                        let secret = sensitive || self.is_credential(name, argument.value.constant());
                        self.expression(config, &Standing::default(), &argument.value, secret);
                    }
                    Assignment::Environment(text) | Assignment::Option(text) => {
                        self.named(name, sensitive, &Value::string(text))
                    }
                }
            }
        }
        for (path, module) in config.modules() {
            self.module(config, &path, module);
        }
    }

    fn module<'c>(&mut self, config: &'c Configuration, path: &[ModuleStep], module: &'c Module) {
        let scope = &Standing::in_module(path);
        let Module {
            resources,
            calls,
            locals,
            variables,
            outputs,
            providers,
            imports,
            backend,
            other_blocks,
            removed,
            id: _,
            folder: _,
            files: _,
            required_providers: _,
            moved: _,
            incomplete: _,
        } = module;
        for (name, variable) in variables {
            let given = config.call(path).and_then(|call| call.block.body.argument(name));
            let written = given.or(variable.default.as_ref()).and_then(|argument| argument.value.constant());
            let secret = variable.sensitive || self.is_credential(name, written);
            variable
                .default
                .iter()
                .for_each(|default| self.expression(config, scope, &default.value, secret));
            if let Some((given, (_, caller))) = given.zip(path.split_last()).filter(|_| secret) {
                self.expression(config, &Standing::in_module(caller), &given.value, true);
            }
        }
        for (name, local) in locals {
            self.expression(config, scope, &local.value, self.is_credential(name, local.value.constant()));
        }
        for (name, output) in outputs {
            let constant = matches!(output.value.value.kind, ExprKind::Literal(_));
            self.expression(
                config,
                scope,
                &output.value.value,
                constant && (output.sensitive || is_credential_name(name)),
            );
        }
        for provider in providers {
            self.body(
                config,
                scope,
                &provider.block.body,
                self.workspace.schemas.providers.get(&provider.block.name),
            );
        }
        let resources =
            resources.values().flat_map(|resource| resource.provisioners.iter().chain([&resource.block]));
        let others = backend
            .iter()
            .chain(other_blocks)
            .chain(removed.iter().flat_map(|removed| &removed.provisioners));
        for block in resources.chain(calls.values().map(|call| &call.block)).chain(others) {
            self.body(config, scope, &block.body, None);
        }
        for import in imports {
            let target =
                import.to.listed_paths().first().and_then(|to| to.to_string().parse::<Address>().ok());
            // The id of a type that has secrets may be the secret itself.
            if let Some((id, target)) = import.id.as_ref().zip(target)
                && self.workspace.plan.as_ref().is_none_or(|plan| plan.outline.is_none())
                && !self.marks_of_type(&target).is_empty()
            {
                self.expression(config, scope, id, true);
            }
        }
    }

    fn body<'c>(
        &mut self,
        config: &'c Configuration,
        scope: &Standing<'c>,
        body: &'c Body,
        schema: Option<&Field>,
    ) {
        let field = |name: &str| schema?.fields.get(name);
        let names_credential = |name: &str| {
            let given = body.argument(name).and_then(|argument| argument.value.constant());
            given.is_some_and(|given| given.as_str().is_some_and(is_credential_name))
        };
        for argument in &body.arguments {
            let secret = is_credential_name(&argument.name)
                || field(&argument.name).is_some_and(|field| field.sensitive)
                || (argument.name == "value" && ["name", "key"].into_iter().any(names_credential));
            self.expression(config, scope, &argument.value, secret);
        }
        body.blocks.iter().for_each(|block| self.body(config, scope, &block.body, field(&block.name)));
    }

    fn expression<'c>(
        &mut self,
        config: &'c Configuration,
        scope: &Standing<'c>,
        expr: &'c Expr,
        secret: bool,
    ) {
        match &expr.kind {
            _ if secret => {
                let mut constants = Vec::new();
                References::new(config, |found, _| constants.extend(constant_of(found))).follow(
                    scope,
                    expr,
                    Reliance::Firm,
                );
                self.written(config, &constants);
            }
            // The author says that it is no secret, though a credential's own text stays one.
            ExprKind::Call { name, arguments, .. } if has_trait(name, Trait::Reveals) => {
                let is_mark = |argument: &Expr| matches!(&argument.kind, ExprKind::Call { name, .. } if has_trait(name, Trait::Conceals));
                let inner = arguments
                    .iter()
                    .flat_map(|argument| if is_mark(argument) { argument.parts() } else { vec![argument] });
                inner.for_each(|part| self.expression(config, scope, part, false));
            }
            ExprKind::Literal(value) => self.secrets.add_by_name(value),
            ExprKind::Text(text) => self.secrets.add_inside(text),
            ExprKind::Object(members) => members.iter().for_each(|(key, value)| {
                let named = key.constant().is_some_and(|key| key.as_str().is_some_and(is_credential_name));
                self.expression(config, scope, value, named);
            }),
            kind => {
                let secret = matches!(kind, ExprKind::Call { name, .. } if has_trait(name, Trait::Conceals));
                expr.parts().into_iter().for_each(|part| self.expression(config, scope, part, secret));
            }
        }
    }

    /// Records the constants that a secret is made from.
    fn written(&mut self, config: &Configuration, constants: &[&Expr]) {
        for literal in constants {
            let Some(value) = &literal.constant() else { continue };
            if value.is_empty() || matches!(value, Value::Bool(_)) {
                continue;
            }
            // Among several, a constant may be only a key, a separator or a format.
            let plain_word = |text: &str| {
                text.chars().all(|c| c.is_ascii_lowercase() || matches!(c, '_' | '-' | '.' | '/'))
            };
            if constants.len() == 1 || !value.as_str().is_some_and(plain_word) {
                self.secrets.add_all(value);
            }
            literal.span.iter().for_each(|span| self.secrets.add_literal(config, span));
        }
    }
}
