//! Where an expression stands, and what its references name there.

use std::cell::RefCell;
use std::rc::Rc;

use super::Evaluator;
use super::instances::{ModuleId, Repeated, ResourceId};
use super::origin::{Name, Origin, Role};
use super::value::{Data, Evaluated, Gap, Marks, NoValue};
use crate::model::config::Argument;
use crate::model::files::Notation;
use crate::model::{Map, Step};
use crate::support::paths::{absolute, portable, relative};

#[derive(Clone)]
pub struct Scope {
    /// `None` in a template or a variable file, which see only what is bound.
    pub module: Option<ModuleId>,
    /// The instance that gives `each` and `count`.
    pub repeated: Option<Repeated>,
    pub resource: Option<ResourceId>,
    pub notation: Notation,
    /// The Terragrunt file that this stands in.
    pub unit_file: Option<Rc<super::terragrunt::UnitFile>>,
    bindings: Option<Rc<Binding>>,
}

struct Binding {
    name: Rc<str>,
    value: Evaluated,
    outer: Option<Rc<Binding>>,
}

/// Named values, each evaluated once. `None` while that is going on, so that a cycle ends.
#[derive(Default)]
pub struct Memo(RefCell<Map<String, Option<Evaluated>>>);

impl Scope {
    pub fn apart(notation: Notation) -> Self {
        Self { module: None, repeated: None, resource: None, notation, unit_file: None, bindings: None }
    }

    pub fn in_module(module: ModuleId) -> Self {
        Self { module: Some(module), ..Self::apart(Notation::Expression) }
    }

    pub fn binding(&self, name: &str, value: Evaluated) -> Self {
        let binding = Binding { name: name.into(), value, outer: self.bindings.clone() };
        Self { bindings: Some(Rc::new(binding)), ..self.clone() }
    }

    fn bound(&self, name: &str) -> Option<&Evaluated> {
        let mut bindings =
            std::iter::successors(self.bindings.as_deref(), |binding| binding.outer.as_deref());
        bindings.find(|binding| *binding.name == *name).map(|binding| &binding.value)
    }
}

impl Evaluator<'_> {
    pub(super) fn remembered(
        &self,
        memo: &Memo,
        name: &str,
        evaluate: impl FnOnce() -> Evaluated,
    ) -> Evaluated {
        if let Some(known) = memo.0.borrow().get(name) {
            return known.clone().unwrap_or_else(|| {
                self.dead_end(NoValue::unresolved(format!("`{name}` depends on itself")))
            });
        }
        memo.0.borrow_mut().insert(name.into(), None);
        let value = self.nested(evaluate).unwrap_or_else(|why| self.dead_end(why));
        memo.0.borrow_mut().insert(name.into(), Some(value.clone()));
        value
    }

    /// Gives a value the name that it is read by. No `try` of a reader can catch its errors.
    pub(super) fn name(
        &self,
        text: String,
        role: Role,
        given: Option<&Argument>,
        mut value: Evaluated,
    ) -> Evaluated {
        if let Some(error) = value.error() {
            value.data =
                Data::Missing(NoValue::new(Gap::Failed, format!("`{text}` fails: {}", error.reason)));
        }
        let value = value.named(text.rsplit('.').next().unwrap_or_default());
        let span = given.and_then(|argument| argument.name_span.clone());
        let name = Name { text, role, span, is_secret: value.marks != Marks::default() };
        Evaluated { origin: self.record(Origin::Named(Box::new(name), value.origin)), ..value }
    }

    pub(super) fn reference(&self, scope: &Scope, steps: &[Step]) -> Evaluated {
        let name = |position: usize| steps.get(position).and_then(Step::name).unwrap_or_default();
        let (start, used) = match (scope.bound(name(0)), scope.module) {
            (Some(bound), _) => (bound.clone(), 1),
            (None, None) => {
                return self.dead_end(NoValue::error(format!("`{}` is not defined here", name(0))));
            }
            (None, Some(module)) => match name(0) {
                "local" => (self.local(module, name(1)), 2),
                "var" => (self.variable(module, name(1)), 2),
                "each" | "count" => (self.own_turn(scope, name(1)), 2),
                "path" | "terraform" | "tofu" => (self.ambient(module, name(1)), 2),
                "self" if let Some(own) = scope.resource => (self.instance_value(own), 1),
                "data" | "ephemeral" => (self.block_value(module, &[name(0), name(1), name(2)].join(".")), 3),
                "resource" => (self.block_value(module, &[name(1), name(2)].join(".")), 3),
                _ => (self.block_value(module, &[name(0), name(1)].join(".")), 2),
            },
        };
        self.steps(start, steps.get(used..).unwrap_or_default())
    }

    pub(super) fn undeclared(&self, what: &str) -> Evaluated {
        self.dead_end(NoValue::unresolved(match self.config.is_outline() {
            true => format!("a plan does not show `{what}`"),
            false => format!("`{what}` is not declared in the files that were read"),
        }))
    }

    fn local(&self, id: ModuleId, name: &str) -> Evaluated {
        let instance = self.module(id);
        self.remembered(&instance.locals, name, || {
            let text = format!("local.{name}");
            let Some(local) = instance.module.as_ref().and_then(|module| module.locals.get(name)) else {
                return self.undeclared(&text);
            };
            let value = self.expr(&Scope::in_module(id), &local.value);
            self.name(text, Role::Shared, Some(local), value)
        })
    }

    pub(super) fn output(&self, id: ModuleId, name: &str) -> Evaluated {
        let instance = self.module(id);
        self.remembered(&instance.outputs, name, || {
            let module = match self.installed(id) {
                Ok(module) => module,
                Err(why) => return self.dead_end(why),
            };
            let text = format!("module.{}.{name}", instance.path.last().map_or("", |step| &step.name));
            match module.outputs.get(name) {
                Some(output) => {
                    let marks = if output.sensitive { Marks::SENSITIVE } else { Marks::default() };
                    let value = self.expr(&Scope::in_module(id), &output.value.value).marked(marks);
                    self.name(text, Role::Shared, Some(&output.value), value)
                }
                None if module.incomplete => self.undeclared(&text),
                None => Data::Missing(NoValue::error("a module lacks the output that is read")).inherited(),
            }
        })
    }

    pub(super) fn output_names(&self, id: ModuleId) -> Result<Vec<String>, NoValue> {
        Ok(self.installed(id)?.outputs.keys().cloned().collect())
    }

    /// `path.*` and `terraform.*`.
    fn ambient(&self, id: ModuleId, name: &str) -> Evaluated {
        let root = absolute(&self.config.root.folder);
        let text = match (name, &self.module(id).module) {
            ("workspace", _) => self.config.settings.workspace.clone(),
            ("root", _) => Some(".".into()),
            ("module", Some(module)) if !self.config.is_outline() => {
                Some(portable(&relative(&root, &absolute(&module.folder))))
                    .map(|path| if path.is_empty() { ".".into() } else { path })
            }
            ("cwd", _) => self.config.folder.as_ref().map(|_| portable(&root)),
            _ => None,
        };
        let unknown =
            || Data::Missing(NoValue::unresolved(format!("the inputs do not show the run's `{name}`")));
        text.map_or_else(unknown, Data::string).inherited()
    }
}
