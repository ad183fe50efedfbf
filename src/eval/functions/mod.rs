//! Calls of built-in functions. `table.rs` lists them all.

mod choice;
mod collections;
mod encoding;
mod files;
mod format;
mod network;
mod numbers;
mod patterns;
mod sets;
mod strings;
mod table;
mod time;
mod yaml;

use std::rc::Rc;

use self::table::FUNCTIONS;
use super::Evaluator;
use super::limits::{LARGEST_VALUE, too_large};
use super::number::Number;
use super::origin::{Operation, Origin};
use super::scope::Scope;
use super::types::Type;
use super::value::{Data, Evaluated, Gap, ListKind, Marks, NoValue};
use crate::model::files::Span;

pub struct Function {
    pub name: &'static str,
    /// A letter for each argument, in capitals where it may be left out or repeated. See [`Evaluator::prepared`].
    parameters: &'static str,
    run: Run,
    traits: &'static [Trait],
}

/// What rules and fixes need to know of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trait {
    /// Its result differs on every run.
    Unstable,
    /// It may give elements in another order than they were written in.
    Reorders,
    /// It turns one spelling of a string into another.
    Respells,
    /// An author uses it to provide for a value that is empty or absent.
    Guards,
    /// Its result is never empty in practice.
    NeverEmpty,
    /// Its result is empty only where its first argument is blank.
    KeepsContent,
    /// Its result does not give its argument away.
    Digests,
    /// It makes its argument a secret.
    Conceals,
    /// It says that its argument is none.
    Reveals,
    /// It gives the number of a collection's elements.
    Counts,
    /// It gives the element at an index.
    Indexes,
    /// Its first argument is a path.
    ReadsFiles,
}

enum Run {
    /// The result is made anew from all of the arguments.
    Computes(fn(&Call) -> Outcome),
    /// The parts of the result are parts of the arguments, and keep their origins.
    Rearranges(fn(&Call) -> Outcome),
    /// The result is an argument, a part of one, or written in a file.
    Picks(fn(&Call) -> Result<Evaluated, NoValue>),
    /// tfsleuth never has the result.
    Lacks(Gap, &'static str),
}

type Outcome = Result<Data, NoValue>;

/// The arguments are of the kinds that the table names.
struct Call<'a, 'c> {
    evaluator: &'a Evaluator<'c>,
    arguments: &'a [Evaluated],
}

fn find(name: &str) -> Option<&'static Function> {
    let name = name.strip_prefix("core::").unwrap_or(name);
    FUNCTIONS.binary_search_by(|function| function.name.cmp(name)).ok().map(|at| &FUNCTIONS[at])
}

pub fn has_trait(function: &str, wanted: Trait) -> bool {
    find(function).is_some_and(|function| function.has(wanted))
}

pub(super) fn functions_with(wanted: Trait) -> impl Iterator<Item = &'static Function> {
    FUNCTIONS.iter().filter(move |function| function.has(wanted))
}

impl Function {
    pub fn has(&self, wanted: Trait) -> bool {
        self.traits.contains(&wanted)
    }
}

fn invalid<T>(reason: &str) -> Result<T, NoValue> {
    Err(NoValue::error(reason))
}

fn string_list<T: Into<Rc<str>>>(texts: impl IntoIterator<Item = T>) -> Data {
    Data::list(
        ListKind::List(Type::String),
        texts.into_iter().map(|text| Data::string(text).inherited()).collect(),
    )
}

impl Call<'_, '_> {
    fn text(&self, position: usize) -> &str {
        self.arguments[position].as_str().unwrap_or_default()
    }

    fn number(&self, position: usize) -> Result<Number, NoValue> {
        self.evaluator.number_of(&self.arguments[position])
    }

    fn integer(&self, position: usize) -> Result<i64, NoValue> {
        self.number(position)?.small()
    }

    fn elements(&self, position: usize) -> Vec<Evaluated> {
        self.evaluator.elements_of(&self.arguments[position])
    }

    /// Call this before making something of `size` elements, or of 16 times as many bytes.
    fn afford(&self, size: usize) -> Result<(), NoValue> {
        if size > LARGEST_VALUE { Err(too_large()) } else { self.evaluator.spend(size) }
    }
}

impl Evaluator<'_> {
    pub(super) fn call(
        &self,
        scope: &Scope,
        span: Option<&Span>,
        name: &str,
        mut arguments: Vec<Evaluated>,
        spreads_last: bool,
    ) -> Evaluated {
        let fail = |arguments, why| self.computed(span, Operation::Other, arguments, Data::Missing(why));
        if let Some(last) = arguments.pop_if(|_| spreads_last) {
            if !matches!(last.data, Data::List(_)) {
                let why = last
                    .missing()
                    .cloned()
                    .unwrap_or_else(|| NoValue::error("`...` follows something that is no list"));
                return fail([arguments, vec![last]].concat(), why);
            }
            arguments.extend(self.elements_of(&last));
        }
        if let Some(value) =
            scope.unit_file.as_ref().and_then(|file| self.terragrunt_call(file, name, &mut arguments))
        {
            return value;
        }
        match find(name) {
            Some(function) => self.run(span, function, arguments),
            None => fail(arguments, NoValue::unresolved(format!("tfsleuth cannot run `{name}()`"))),
        }
    }

    pub(super) fn run(
        &self,
        span: Option<&Span>,
        function: &'static Function,
        given: Vec<Evaluated>,
    ) -> Evaluated {
        let operation = Operation::Call(function);
        let fail = |arguments, mut why: NoValue| {
            if why.gap == Gap::Error && !why.reason.starts_with('`') {
                why.reason = format!("`{}()`: {}", function.name, why.reason).into();
            }
            self.computed(span, operation, arguments, Data::Missing(why))
        };
        let arguments = match self.all_prepared(function, &given) {
            Ok(arguments) => arguments,
            Err(why) => return fail(given, why),
        };
        let call = Call { evaluator: self, arguments: &arguments };
        let work = match function.run {
            Run::Computes(_) => arguments.iter().map(Evaluated::size).sum(),
            Run::Rearranges(_) if !function.has(Trait::Counts) => {
                arguments.iter().map(|it| it.elements().len() + it.members().len()).sum()
            }
            _ => 0,
        };
        let result = self.spend(work).and_then(|()| match function.run {
            Run::Computes(run) => {
                run(&call).map(|data| self.computed(span, operation, arguments.clone(), data))
            }
            Run::Rearranges(run) => run(&call).map(|data| {
                let marks =
                    arguments.iter().fold(Marks::default(), |marks, it| marks | it.marks.of_terraform());
                data.from(self.rearranged(span, operation, arguments.clone())).marked(marks)
            }),
            Run::Picks(run) => run(&call).map(|value| {
                let origin = span
                    .map_or(value.origin, |span| self.record(Origin::Reference(span.clone(), value.origin)));
                value.at(origin)
            }),
            Run::Lacks(gap, why) => Err(NoValue::new(gap, format!("`{}()` {why}", function.name))),
        });
        let mut value = result.unwrap_or_else(|why| fail(arguments, why));
        if matches!(value.data, Data::Bool(_)) {
            value.marks = value.marks.of_terraform();
        } else if function.has(Trait::Digests) && value.marks.has(Marks::CREDENTIAL) {
            value.marks = value.marks.without(Marks::CREDENTIAL) | Marks::DIGEST;
        }
        value
    }

    fn all_prepared(&self, function: &Function, given: &[Evaluated]) -> Result<Vec<Evaluated>, NoValue> {
        let kinds = function.parameters.as_bytes();
        let repeats = kinds.last().is_some_and(u8::is_ascii_uppercase);
        if given.len() < kinds.len() - usize::from(repeats) || (given.len() > kinds.len() && !repeats) {
            return invalid("it is given the wrong number of arguments");
        }
        let prepared = given
            .iter()
            .enumerate()
            .map(|(at, it)| self.prepared(kinds[at.min(kinds.len() - 1)].to_ascii_lowercase(), it));
        let prepared: Vec<_> = prepared.collect();
        match NoValue::worst(prepared.iter().filter_map(|argument| argument.as_ref().err())) {
            Some(why) => Err(why.clone()),
            None => Ok(prepared.into_iter().flatten().collect()),
        }
    }

    fn prepared(&self, kind: u8, argument: &Evaluated) -> Result<Evaluated, NoValue> {
        let wholly_known = |value: Evaluated| value.gap().cloned().map_or(Ok(value), Err);
        match (kind, &argument.data) {
            // Anything, even an error.
            (b'e', _) => Ok(argument.clone()),
            (_, Data::Missing(why)) if why.gap == Gap::Error => Err(why.clone()),
            // Anything else.
            (b'a', _) => Ok(argument.clone()),
            // Wholly known, or null.
            (b'w', _) => wholly_known(self.force(argument.clone())),
            (_, Data::Missing(why)) => Err(why.clone()),
            // A value whose parts need not be known, or null.
            (b'o', _) => Some(self.open(argument.clone()))
                .filter(|it| it.missing().is_none())
                .map_or_else(|| wholly_known(self.open(argument.clone())), Ok),
            (_, Data::Null(_)) => invalid("an argument is null"),
            (b's', _) => wholly_known(self.convert(argument, &Type::String)?),
            (b'n', _) => self.convert(argument, &Type::Number),
            // A list of strings.
            (b't', _) => wholly_known(self.convert(argument, &Type::List(Rc::new(Type::String)))?),
            // A list, a tuple or a set, whose elements need not be known.
            (b'l', Data::List(_)) => Ok(argument.clone()),
            // A map or an object, likewise.
            (b'm', Data::Object(_) | Data::Resource(_) | Data::Module(_)) => self.prepared(b'o', argument),
            _ => invalid("an argument is of the wrong type"),
        }
    }
}

#[cfg(test)]
pub(super) fn names() -> impl Iterator<Item = &'static str> {
    FUNCTIONS.iter().map(|function| function.name)
}
