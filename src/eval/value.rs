//! A value of Terraform's language, in which every part knows its origin and its marks.

use std::cell::OnceCell;
use std::ops::BitOr;
use std::rc::Rc;

use super::instances::{ModuleId, ResourceId};
use super::number::Number;
use super::origin::OriginId;
use super::types::Type;
use crate::credentials::{is_credential_name, is_no_secret};
use crate::model::Value;

#[derive(Clone, Debug)]
pub struct Evaluated {
    pub(super) data: Data,
    pub(super) origin: OriginId,
    /// They hold for everything inside it too.
    pub(super) marks: Marks,
}

#[derive(Clone, Debug)]
pub(super) enum Data {
    Null(Type),
    Bool(bool),
    Number(Number),
    String(Rc<str>),
    List(Rc<List>),
    Object(Rc<Object>),
    /// An object whose attributes are evaluated when they are read.
    Resource(ResourceId),
    Module(ModuleId),
    Missing(NoValue),
}

/// Why there is no value. Where several meet, the last of these decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// tfsleuth cannot tell.
    Unresolved,
    /// An input hides it.
    Withheld,
    /// Known only after apply.
    Unknown,
    /// An error in a named value, which fails the plan whoever reads it.
    Failed,
    /// An error in this expression, which `try` and `can` catch.
    Error,
}

#[derive(Clone, Debug)]
pub struct NoValue {
    pub gap: Gap,
    /// A clause. It never quotes a value.
    pub reason: Rc<str>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Marks(u8);

#[derive(Debug)]
pub(super) struct List {
    pub kind: ListKind,
    pub elements: Vec<Evaluated>,
    pub summary: Summary,
}

#[derive(Clone, Debug)]
pub(super) enum ListKind {
    Tuple,
    List(Type),
    /// In Terraform's order, and wholly known.
    Set(Type),
    /// From a plan or a state, or a run of blocks. Only a schema tells a list from a set there.
    Provider,
}

#[derive(Debug)]
pub(super) struct Object {
    pub kind: ObjectKind,
    /// In the order of their names.
    pub members: Vec<Member>,
    pub summary: Summary,
}

#[derive(Clone, Debug)]
pub(super) enum ObjectKind {
    Object,
    Map(Type),
    /// From a plan or a state, where only a schema tells a map from an object.
    Provider,
    /// What a block sets. The provider decides what the other members are.
    Block,
}

#[derive(Clone, Debug)]
pub(super) struct Member {
    pub name: Rc<str>,
    pub name_origin: OriginId,
    pub value: Evaluated,
}

/// What holds for a collection as a whole, so that nothing has to search it.
#[derive(Debug, Default)]
pub(super) struct Summary {
    marks: Marks,
    gap: Option<NoValue>,
    has_instances: bool,
    size: usize,
    depth: usize,
    pub of_type: OnceCell<Type>,
}

impl Marks {
    /// Terraform's own mark.
    pub const SENSITIVE: Self = Self(1);
    /// Text from under a credential's name.
    pub const CREDENTIAL: Self = Self(2);
    /// A digest of such text.
    pub const DIGEST: Self = Self(4);

    pub fn has(self, any_of: Self) -> bool {
        self.0 & any_of.0 != 0
    }

    pub fn without(self, removed: Self) -> Self {
        Self(self.0 & !removed.0)
    }

    /// What passes to a value that is only chosen by this one.
    pub fn of_terraform(self) -> Self {
        Self(self.0 & Self::SENSITIVE.0)
    }
}

impl BitOr for Marks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl NoValue {
    pub(super) fn new(gap: Gap, reason: impl Into<Rc<str>>) -> Self {
        Self { gap, reason: reason.into() }
    }

    pub(super) fn unresolved(reason: impl Into<Rc<str>>) -> Self {
        Self::new(Gap::Unresolved, reason)
    }

    pub(super) fn error(reason: impl Into<Rc<str>>) -> Self {
        Self::new(Gap::Error, reason)
    }

    /// The one that decides, and of equals the first.
    pub(super) fn worst<'n>(all: impl IntoIterator<Item = &'n NoValue>) -> Option<&'n NoValue> {
        all.into_iter().reduce(|worst, next| if next.gap > worst.gap { next } else { worst })
    }
}

impl Summary {
    fn of<'e>(parts: impl Iterator<Item = &'e Evaluated>) -> Self {
        let mut summary = Self { size: 1, ..Self::default() };
        for part in parts {
            summary.marks = summary.marks | part.all_marks();
            summary.gap = NoValue::worst(summary.gap.iter().chain(part.gap())).cloned();
            summary.has_instances |= part.has_instances();
            summary.size = summary.size.saturating_add(part.size());
            summary.depth = summary.depth.max(part.depth() + 1);
        }
        summary
    }
}

impl Data {
    pub fn string(text: impl Into<Rc<str>>) -> Self {
        Data::String(text.into())
    }

    pub fn list(kind: ListKind, elements: Vec<Evaluated>) -> Self {
        Data::List(Rc::new(List { kind, summary: Summary::of(elements.iter()), elements }))
    }

    /// Of two members with one name, the later stands.
    pub fn object(kind: ObjectKind, mut members: Vec<Member>) -> Self {
        members.reverse();
        members.sort_by(|one, other| one.name.cmp(&other.name));
        members.dedup_by(|next, kept| next.name == kept.name);
        let summary = Summary::of(members.iter().map(|member| &member.value));
        Data::Object(Rc::new(Object { kind, members, summary }))
    }

    /// A constant, or with `is_from_provider` a part of a plan or a state.
    pub fn of(value: &Value, is_from_provider: bool) -> Self {
        let part = |value| Data::of(value, is_from_provider).inherited();
        match value {
            Value::Null => Data::Null(Type::Any),
            Value::Bool(flag) => Data::Bool(*flag),
            Value::Number(text) => Number::parse(text).map_or_else(Data::Missing, Data::Number),
            Value::String(text) => Data::string(&**text),
            Value::List(elements) => {
                let kind = if is_from_provider { ListKind::Provider } else { ListKind::Tuple };
                Data::list(kind, elements.iter().map(part).collect())
            }
            Value::Object(_) => {
                let kind = if is_from_provider { ObjectKind::Provider } else { ObjectKind::Object };
                let members = value.members().map(|(name, value)| Member::new(name, part(value).named(name)));
                Data::object(kind, members.collect())
            }
            Value::Unknown => {
                Data::Missing(NoValue::new(Gap::Unknown, "the plan has it as known after apply"))
            }
            Value::Withheld => Data::Missing(NoValue::new(Gap::Withheld, "the input hides it")),
        }
    }

    pub fn from(self, origin: OriginId) -> Evaluated {
        Evaluated { data: self, origin, marks: Marks::default() }
    }

    /// As a part that has no origin but that of its collection.
    pub fn inherited(self) -> Evaluated {
        self.from(OriginId::AMBIENT)
    }
}

impl Member {
    pub fn new(name: &str, value: Evaluated) -> Self {
        Self { name: name.into(), name_origin: OriginId::AMBIENT, value }
    }
}

impl Object {
    pub fn get(&self, name: &str) -> Option<&Member> {
        self.members.binary_search_by(|member| (*member.name).cmp(name)).ok().map(|at| &self.members[at])
    }
}

impl Evaluated {
    fn summary(&self) -> Option<&Summary> {
        match &self.data {
            Data::List(list) => Some(&list.summary),
            Data::Object(object) => Some(&object.summary),
            _ => None,
        }
    }

    /// Why it, or a part of it, has no value.
    pub fn gap(&self) -> Option<&NoValue> {
        self.missing().or_else(|| self.summary()?.gap.as_ref())
    }

    /// Why it has no value at all.
    pub(super) fn missing(&self) -> Option<&NoValue> {
        if let Data::Missing(why) = &self.data { Some(why) } else { None }
    }

    pub(super) fn error(&self) -> Option<&NoValue> {
        self.missing().filter(|why| why.gap == Gap::Error)
    }

    pub(super) fn all_marks(&self) -> Marks {
        self.marks | self.summary().map_or_else(Marks::default, |summary| summary.marks)
    }

    /// Whether any part is sensitive, or is made from a credential.
    pub fn is_secret(&self) -> bool {
        self.all_marks() != Marks::default()
    }

    pub(super) fn has_instances(&self) -> bool {
        matches!(self.data, Data::Resource(_) | Data::Module(_))
            || self.summary().is_some_and(|it| it.has_instances)
    }

    pub(super) fn size(&self) -> usize {
        match &self.data {
            Data::String(text) => 1 + text.len() / 16,
            _ => self.summary().map_or(1, |summary| summary.size),
        }
    }

    pub(super) fn depth(&self) -> usize {
        self.summary().map_or(0, |summary| summary.depth)
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null(_))
    }

    pub(super) fn as_str(&self) -> Option<&str> {
        if let Data::String(text) = &self.data { Some(text) } else { None }
    }

    pub(super) fn elements(&self) -> &[Evaluated] {
        if let Data::List(list) = &self.data { &list.elements } else { &[] }
    }

    pub(super) fn members(&self) -> &[Member] {
        if let Data::Object(object) = &self.data { &object.members } else { &[] }
    }

    pub(super) fn member(&self, name: &str) -> Option<&Evaluated> {
        if let Data::Object(object) = &self.data { Some(&object.get(name)?.value) } else { None }
    }

    /// Its elements, or the values of its members.
    pub(super) fn parts(&self) -> impl Iterator<Item = &Evaluated> {
        self.elements().iter().chain(self.members().iter().map(|member| &member.value))
    }

    pub(super) fn with_data(&self, data: Data) -> Self {
        Self { data, origin: self.origin, marks: self.marks }
    }

    pub(super) fn at(self, origin: OriginId) -> Self {
        Self { origin, ..self }
    }

    pub(super) fn marked(self, marks: Marks) -> Self {
        Self { marks: self.marks | marks, ..self }
    }

    /// Marked as a credential, if that is what the name says that it is.
    pub(super) fn named(self, name: &str) -> Self {
        let may_be_secret = match &self.data {
            Data::Null(_) | Data::Bool(_) | Data::Resource(_) | Data::Module(_) => false,
            Data::String(text) => !is_no_secret(text),
            _ => true,
        };
        if may_be_secret && is_credential_name(name) { self.marked(Marks::CREDENTIAL) } else { self }
    }

    /// The value, where all of it is known.
    pub fn known(&self) -> Option<Value> {
        (self.gap().is_none() && !self.has_instances()).then(|| self.partial())
    }

    /// The value, with whatever has none as unknown.
    pub fn partial(&self) -> Value {
        match &self.data {
            Data::Null(_) => Value::Null,
            Data::Bool(flag) => Value::Bool(*flag),
            Data::Number(number) => Value::Number(number.to_string()),
            Data::String(text) => Value::string(&**text),
            Data::List(list) => Value::List(list.elements.iter().map(Evaluated::partial).collect()),
            Data::Object(object) => Value::Object(
                object.members.iter().map(|it| (it.name.to_string(), it.value.partial())).collect(),
            ),
            Data::Resource(_) | Data::Module(_) | Data::Missing(_) => Value::Unknown,
        }
    }
}
