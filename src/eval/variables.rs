//! The value of a variable: from its module's call, or for a root variable from the source in force.

use std::path::Path;

use super::Evaluator;
use super::instances::{ModuleId, Repeated};
use super::origin::{Choice, Origin, Role};
use super::scope::Scope;
use super::types::Type;
use super::value::{Data, Evaluated, Marks, NoValue};
use crate::compare::compatible;
use crate::input::hcl;
use crate::model::Value;
use crate::model::config::{Argument, Variable};
use crate::model::files::{FileId, Notation, Span};
use crate::model::variables::Assignment;

/// The words for a value that only the plan has.
pub const FROM_PLAN: &str = "the plan's variables";

/// One place that could give a root variable its value.
#[derive(Clone, Copy)]
enum Source<'c> {
    Default,
    Terragrunt,
    Assigned(&'c Assignment),
    /// Something that no input shows, and that gave the plan its value.
    Plan,
}

impl<'c> Evaluator<'c> {
    pub(super) fn variable(&self, id: ModuleId, name: &str) -> Evaluated {
        let instance = self.module(id);
        self.remembered(&instance.variables, name, || {
            let text = format!("var.{name}");
            let Some(variable) = instance.module.as_ref().and_then(|module| module.variables.get(name))
            else {
                return self.undeclared(&text);
            };
            let marks = if variable.sensitive { Marks::SENSITIVE } else { Marks::default() };
            let Some((parent, step)) = instance.parent.zip(instance.path.last()) else {
                let source = self.in_force(name, variable);
                let written = match source {
                    Source::Assigned(assignment) => assignment.written(),
                    _ => None,
                };
                return self.name(
                    text,
                    Role::RootVariable,
                    written,
                    self.given_by(name, variable, source).marked(marks),
                );
            };
            let Some(call) =
                self.installed(parent).ok().and_then(|caller| caller.calls.get(step.name.as_str()))
            else {
                return self.undeclared(&text);
            };
            let mut scope = Scope::in_module(parent);
            scope.repeated =
                Some(Repeated { block: format!("module.{}", step.name).into(), key: step.key.clone() });
            let argument = call.block.body.argument(name);
            let value = match argument {
                Some(argument) => self.as_declared(variable, self.expr(&scope, &argument.value), false),
                None => {
                    let body = Self::null().at(self.placed(call.block.header.as_ref(), Origin::Body));
                    self.as_declared(variable, self.absent(&body, name), true)
                }
            };
            self.name(text, Role::Shared, argument, value.marked(marks))
        })
    }

    /// With its default where that applies, and converted to its type.
    fn as_declared(&self, variable: &Variable, given: Evaluated, is_left_out: bool) -> Evaluated {
        let scope = Scope::apart(Notation::Constant);
        let value = match &variable.default {
            Some(default) if is_left_out || (given.is_null() && variable.refuses_null) => {
                self.chosen(Choice::Default(given), self.expr(&scope, &default.value))
            }
            None if is_left_out => {
                given.with_data(Data::Missing(NoValue::unresolved("a required variable is not set")))
            }
            _ => given,
        };
        let of_type =
            variable.constraint.as_ref().map_or(Some(Type::Any), |written| self.constraint(&scope, written));
        let of_type =
            of_type.ok_or_else(|| NoValue::unresolved("a variable has a type that tfsleuth does not know"));
        of_type.and_then(|to| self.convert(&value, &to)).unwrap_or_else(|why| self.lost_in(&value, &why))
    }

    /// The lowest in rank first.
    fn sources(&self, name: &str) -> Vec<Source<'c>> {
        let config = self.config;
        let in_unit = self
            .unit_inputs()
            .is_some_and(|inputs| inputs.missing().is_some() || inputs.member(name).is_some());
        let assigned = config.assignments.get(name).into_iter().flatten().map(Source::Assigned);
        [Source::Default].into_iter().chain(in_unit.then_some(Source::Terragrunt)).chain(assigned).collect()
    }

    /// The highest source, or with a plan the highest that gives the plan's value. A file that was
    /// named here may not have been named for the plan, but every run reads the automatic ones.
    fn in_force(&self, name: &str, variable: &Variable) -> Source<'c> {
        let mut sources = self.sources(name).into_iter().rev();
        if let Some(original) = self.original
            && let Some(declared) = original.config.root.variables.get(name)
        {
            let chosen = original.in_force(name, declared);
            let passed_over = original
                .sources(name)
                .into_iter()
                .rev()
                .take_while(|it| original.place_of(*it) != original.place_of(chosen));
            let passed_over: Vec<_> = passed_over.map(|source| original.place_of(source)).collect();
            return sources
                .find(|source| !passed_over.contains(&self.place_of(*source)))
                .unwrap_or(Source::Plan);
        }
        if self.world.variable(name).is_none() {
            return sources.next().unwrap_or(Source::Default);
        }
        let planned = self.given_by(name, variable, Source::Plan).partial();
        for source in sources {
            let value = self.given_by(name, variable, source);
            let fits = |value: Value| compatible(&value, &planned) && value.is_null() == planned.is_null();
            match source {
                _ if value.known().is_some_and(fits) => return source,
                Source::Assigned(Assignment::Automatic(_)) | Source::Terragrunt => break,
                _ => {}
            }
        }
        Source::Plan
    }

    /// What tells one source of a variable from its others, in any revision.
    fn place_of(&self, source: Source<'c>) -> &'c Path {
        let config = self.config;
        let file_of =
            |argument: &Argument| argument.name_span.as_ref().map(|span| &*config.files[span.file].path);
        match source {
            Source::Assigned(assignment) if let Some(file) = assignment.written().and_then(file_of) => file,
            Source::Assigned(Assignment::Environment(_)) => Path::new("<environment>"),
            Source::Assigned(_) => Path::new("<option>"),
            Source::Default => Path::new("<default>"),
            Source::Terragrunt => Path::new("<inputs>"),
            Source::Plan => Path::new("<plan>"),
        }
    }

    fn given_by(&self, name: &str, variable: &Variable, source: Source) -> Evaluated {
        let scope = Scope::apart(Notation::Constant);
        let outside = |data: Data, how| data.from(self.record(Origin::Given(how)));
        let unresolved = |why: String| self.dead_end(NoValue::unresolved(why));
        let given = match source {
            Source::Plan => match self.world.variable(name) {
                Some(value) => outside(Data::of(value, false), FROM_PLAN),
                None => unresolved(format!("nothing gives `var.{name}` a value")),
            },
            Source::Default
            | Source::Terragrunt
            | Source::Assigned(Assignment::Automatic(_) | Assignment::Environment(_))
                if self.config.lacks_variable_file =>
            {
                unresolved("a variable file does not parse".into())
            }
            Source::Default => match &variable.default {
                Some(default) => self.expr(&scope, &default.value),
                None => unresolved(format!("nothing gives `var.{name}` a value: pass --var-file or --var")),
            },
            Source::Terragrunt => {
                self.unit_inputs().map_or_else(Self::null, |inputs| self.member(&inputs, name))
            }
            Source::Assigned(Assignment::Automatic(argument) | Assignment::NamedFile(argument)) => {
                self.expr(&scope, &argument.value)
            }
            Source::Assigned(Assignment::Environment(text)) => {
                outside(self.typed(variable, text), "the environment")
            }
            Source::Assigned(Assignment::Option(text)) => outside(self.typed(variable, text), "--var"),
        };
        self.as_declared(variable, given, false)
    }

    /// Text from a command line is a string, unless the variable's type is more than that.
    fn typed(&self, variable: &Variable, text: &str) -> Data {
        let scope = Scope::apart(Notation::Constant);
        let of_type = variable.constraint.as_ref().and_then(|written| self.constraint(&scope, written));
        if of_type.is_none_or(|of_type| of_type.is_primitive()) {
            return Data::string(text);
        }
        let parsed = hcl::expression(text, &|range| Span { file: FileId::default(), range }).ok();
        let value = parsed.and_then(|expr| expr.constant());
        value.map_or_else(
            || Data::Missing(NoValue::error("its text is not a constant")),
            |value| Data::of(&value, false),
        )
    }
}
