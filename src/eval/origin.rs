//! Where a value came from. Each node says one step, and names the nodes before it.

use std::rc::Rc;

use super::Evaluator;
use super::functions::Function;
use super::types::Type;
use super::value::{Data, Evaluated, NoValue};
use crate::model::expr::Operator;
use crate::model::files::{Notation, Span};
use crate::model::{Address, AttrPath, Step};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OriginId(u32);

impl OriginId {
    pub const AMBIENT: Self = Self(0);
}

pub(super) enum Origin {
    /// Written nowhere: `path.module`, `count.index`, a part of a computed collection.
    Ambient,
    Constant(Span, Notation),
    /// A list or an object that is written out. Its parts have origins of their own.
    Collection(Span, Notation),
    /// The arguments of a block or a module call, by its header.
    Body(Span),
    Blocks(Box<BlockRun>),
    /// A root variable's value from outside the files, with the words for where from.
    Given(&'static str),
    /// An expression that reads a named value.
    Reference(Span, OriginId),
    Named(Box<Name>, OriginId),
    /// Taken out of a collection.
    Part {
        of: Evaluated,
        step: Option<Box<Step>>,
        own: OriginId,
    },
    Chosen(Box<Choice>, OriginId),
    /// A member or an argument that is left out.
    Absent {
        within: Evaluated,
        name: Rc<str>,
    },
    /// All instances of a resource block.
    Instances {
        block: Address,
        repetition: OriginId,
    },
    /// Read from an object. `from` is its expression there, where it has one.
    Attribute {
        address: Address,
        name: Option<Rc<str>>,
        from: Option<Evaluated>,
    },
    Computed(Box<Computation>),
    /// The way leads out of what the inputs show.
    DeadEnd(NoValue),
}

/// The nested blocks of one type.
pub(super) struct BlockRun {
    pub parent: Option<Span>,
    pub name: String,
    pub generators: Vec<Generator>,
}

/// One `dynamic` block.
pub(super) struct Generator {
    pub collection: Evaluated,
    /// Each argument of its content that reads the iterator's value, with the path that it reads there.
    pub reads: Vec<(String, AttrPath)>,
}

pub(super) struct Name {
    /// As its readers spell it: `local.size`, `var.name`, `instance_type`.
    pub text: String,
    pub role: Role,
    /// Of the name where it is given its value.
    pub span: Option<Span>,
    pub is_secret: bool,
}

#[derive(Clone)]
pub(super) enum Role {
    /// Of a resource, or of a block inside it.
    Argument,
    RootVariable,
    /// A module's input, a local, an output or a `for_each`.
    Shared,
}

/// Why this value was taken, and not another.
pub(super) enum Choice {
    Condition {
        by: Evaluated,
        other: Option<Evaluated>,
        span: Option<Span>,
    },
    Key(Evaluated),
    /// What came before it in `try`, `coalesce` or `lookup` gave nothing.
    Fallback(Vec<Evaluated>),
    /// A variable or an optional attribute was given this: nothing, or null.
    Default(Evaluated),
    /// It was made for this element of a `for` or a `dynamic` block.
    Turn(Evaluated),
}

pub(super) struct Computation {
    pub span: Option<Span>,
    pub operation: Operation,
    pub inputs: Vec<Evaluated>,
    /// Of a collection among the inputs only the keys and the length count, since each part that
    /// reaches the result keeps its own origin.
    pub reads_shape: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Operation {
    Call(&'static Function),
    Template,
    Binary(Operator),
    Not,
    Negate,
    /// A `for` or a splat. The first input is its collection, and the others are conditions.
    Loop,
    /// Anything that cannot be done again with other inputs.
    Other,
}

impl Evaluator<'_> {
    pub(super) fn record(&self, origin: Origin) -> OriginId {
        // The budget ends evaluation long before the ids run out.
        OriginId(self.origins.push(origin) as u32)
    }

    pub(super) fn origin(&self, id: OriginId) -> &Origin {
        &self.origins[id.0 as usize]
    }

    pub(super) fn placed(&self, span: Option<&Span>, origin: impl FnOnce(Span) -> Origin) -> OriginId {
        span.map_or(OriginId::AMBIENT, |span| self.record(origin(span.clone())))
    }

    pub(super) fn chosen(&self, choice: Choice, value: Evaluated) -> Evaluated {
        let by = match &choice {
            Choice::Condition { by, .. } | Choice::Key(by) | Choice::Default(by) => by.marks.of_terraform(),
            Choice::Fallback(_) | Choice::Turn(_) => Default::default(),
        };
        Evaluated { origin: self.record(Origin::Chosen(Box::new(choice), value.origin)), ..value.marked(by) }
    }

    pub(super) fn absent(&self, within: &Evaluated, name: &str) -> Evaluated {
        Data::Null(Type::Any).from(self.record(Origin::Absent { within: within.clone(), name: name.into() }))
    }

    pub(super) fn dead_end(&self, why: NoValue) -> Evaluated {
        Data::Missing(why.clone()).from(self.record(Origin::DeadEnd(why)))
    }

    pub(super) fn computed(
        &self,
        span: Option<&Span>,
        operation: Operation,
        inputs: Vec<Evaluated>,
        data: Data,
    ) -> Evaluated {
        let marks = inputs.iter().fold(Default::default(), |marks, input| input.all_marks() | marks);
        let computation = Computation { span: span.cloned(), operation, inputs, reads_shape: false };
        data.from(self.record(Origin::Computed(Box::new(computation)))).marked(marks)
    }

    /// No value, because a part of `value` has none.
    pub(super) fn lost_in(&self, value: &Evaluated, why: &NoValue) -> Evaluated {
        self.computed(None, Operation::Other, vec![value.clone()], Data::Missing(why.clone()))
    }
}
