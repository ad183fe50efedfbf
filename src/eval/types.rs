//! Types: those that variables declare, those that values have, and the one that several share.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::Evaluator;
use super::scope::Scope;
use super::value::{Data, Evaluated, ListKind, ObjectKind};
use crate::model::expr::{Expr, ExprKind};

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    /// `any`, and the type of what is not known.
    Any,
    String,
    Number,
    Bool,
    List(Rc<Type>),
    Set(Rc<Type>),
    Map(Rc<Type>),
    Tuple(Rc<[Type]>),
    Object(Rc<BTreeMap<Rc<str>, Attribute>>),
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub of_type: Type,
    pub is_optional: bool,
    pub default: Option<Evaluated>,
}

impl PartialEq for Attribute {
    fn eq(&self, other: &Self) -> bool {
        self.of_type == other.of_type
    }
}

impl Attribute {
    fn required(of_type: Type) -> Self {
        Self { of_type, is_optional: false, default: None }
    }
}

impl Type {
    pub fn is_primitive(&self) -> bool {
        matches!(self, Type::String | Type::Number | Type::Bool)
    }

    pub fn has_any(&self) -> bool {
        *self == Type::Any || self.inner().into_iter().any(Type::has_any)
    }

    fn inner(&self) -> Vec<&Type> {
        match self {
            Type::List(element) | Type::Set(element) | Type::Map(element) => vec![element],
            Type::Tuple(elements) => elements.iter().collect(),
            Type::Object(attributes) => attributes.values().map(|attribute| &attribute.of_type).collect(),
            _ => Vec::new(),
        }
    }

    pub fn of(value: &Evaluated) -> Type {
        let shared = || unify(value.parts().map(Type::of).collect()).unwrap_or(Type::Any);
        match &value.data {
            Data::Null(of_type) => of_type.clone(),
            Data::Bool(_) => Type::Bool,
            Data::Number(_) => Type::Number,
            Data::String(_) => Type::String,
            Data::List(list) => (list.summary.of_type)
                .get_or_init(|| match &list.kind {
                    ListKind::Tuple => Type::Tuple(list.elements.iter().map(Type::of).collect()),
                    ListKind::List(element) => Type::List(Rc::new(element.clone())),
                    ListKind::Set(element) => Type::Set(Rc::new(element.clone())),
                    ListKind::Provider => Type::List(Rc::new(shared())),
                })
                .clone(),
            Data::Object(object) => (object.summary.of_type)
                .get_or_init(|| match &object.kind {
                    ObjectKind::Map(element) => Type::Map(Rc::new(element.clone())),
                    ObjectKind::Block => Type::Any,
                    ObjectKind::Object | ObjectKind::Provider => {
                        let members = object.members.iter();
                        Type::Object(Rc::new(
                            members
                                .map(|it| (it.name.clone(), Attribute::required(Type::of(&it.value))))
                                .collect(),
                        ))
                    }
                })
                .clone(),
            Data::Resource(_) | Data::Module(_) | Data::Missing(_) => Type::Any,
        }
    }
}

/// The type that values of all these types convert to.
pub fn unify(mut types: Vec<Type>) -> Option<Type> {
    types.retain(|of_type| *of_type != Type::Any);
    types.dedup();
    let [first, _, ..] = &types[..] else { return Some(types.pop().unwrap_or(Type::Any)) };
    let all = |test: &dyn Fn(&Type) -> bool| types.iter().all(test);
    let inner: Vec<Vec<&Type>> = types.iter().map(Type::inner).collect();
    let at = |position: usize| unify(inner.iter().map(|inner| inner[position].clone()).collect());
    let elements = || unify(inner.iter().flatten().copied().cloned().collect()).map(Rc::new);
    match first {
        _ if all(&Type::is_primitive) => types.contains(&Type::String).then_some(Type::String),
        Type::Tuple(first) if all(&|it| matches!(it, Type::Tuple(other) if other.len() == first.len())) => {
            (0..first.len()).map(at).collect::<Option<_>>().map(Type::Tuple)
        }
        Type::Object(first)
            if all(&|it| matches!(it, Type::Object(other) if other.keys().eq(first.keys()))) =>
        {
            let attribute = |(position, name): (usize, &Rc<str>)| {
                Some((name.clone(), Attribute::required(at(position)?)))
            };
            Some(Type::Object(Rc::new(first.keys().enumerate().map(attribute).collect::<Option<_>>()?)))
        }
        _ if all(&|it| matches!(it, Type::Object(_) | Type::Map(_))) => elements().map(Type::Map),
        _ if all(&|it| matches!(it, Type::Tuple(_) | Type::Set(_)))
            && !all(&|it| matches!(it, Type::Tuple(_))) =>
        {
            elements().map(Type::Set)
        }
        _ if all(&|it| matches!(it, Type::Tuple(_) | Type::List(_) | Type::Set(_))) => {
            elements().map(Type::List)
        }
        _ => None,
    }
}

impl Evaluator<'_> {
    /// Reads a type constraint. `None` where it is none.
    pub(super) fn constraint(&self, scope: &Scope, expr: &Expr) -> Option<Type> {
        let inner = |expr| self.constraint(scope, expr);
        Some(match &expr.kind {
            ExprKind::Reference(name) => match name.first_name() {
                "any" => Type::Any,
                "string" => Type::String,
                "number" => Type::Number,
                "bool" => Type::Bool,
                "list" => Type::List(Rc::new(Type::Any)),
                "map" => Type::Map(Rc::new(Type::Any)),
                _ => return None,
            },
            ExprKind::Call { name, arguments, .. } => match (name.as_str(), &arguments.first()?.kind) {
                ("list", _) => Type::List(Rc::new(inner(&arguments[0])?)),
                ("set", _) => Type::Set(Rc::new(inner(&arguments[0])?)),
                ("map", _) => Type::Map(Rc::new(inner(&arguments[0])?)),
                ("tuple", ExprKind::List(elements)) => {
                    Type::Tuple(elements.iter().map(inner).collect::<Option<_>>()?)
                }
                ("object", ExprKind::Object(members)) => {
                    let attribute = |(name, of_type): &(Expr, Expr)| {
                        Some((name.text()?.into(), self.declared_attribute(scope, of_type)?))
                    };
                    Type::Object(Rc::new(members.iter().map(attribute).collect::<Option<_>>()?))
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    fn declared_attribute(&self, scope: &Scope, expr: &Expr) -> Option<Attribute> {
        match &expr.kind {
            ExprKind::Call { name, arguments, .. } if name == "optional" => {
                let of_type = self.constraint(scope, arguments.first()?)?;
                let default =
                    arguments.get(1).map(|default| self.convert(&self.expr(scope, default), &of_type));
                Some(Attribute { of_type, is_optional: true, default: default.transpose().ok()? })
            }
            _ => self.constraint(scope, expr).map(Attribute::required),
        }
    }
}
