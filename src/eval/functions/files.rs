//! Functions on paths, files and templates.

use std::path::Path;

use super::{Call, Outcome, invalid};
use crate::eval::convert::set;
use crate::eval::origin::{Choice, Operation};
use crate::eval::scope::Scope;
use crate::eval::types::Type;
use crate::eval::value::{Data, Evaluated, NoValue};
use crate::input::hcl;
use crate::model::expr::Expr;
use crate::model::files::{FileId, Notation, Span};
use crate::support::paths::{absolute, normalise, portable};

type Picked = Result<Evaluated, NoValue>;

pub fn abspath(call: &Call) -> Outcome {
    let config = call.evaluator.config;
    match config.folder.is_some() && config.settings.unit.is_none() || call.text(0).starts_with('/') {
        true => Ok(Data::string(portable(&absolute(&config.root.folder.join(call.text(0)))))),
        false => Err(NoValue::unresolved("the inputs do not show the folder that Terraform ran in")),
    }
}

pub fn basename(call: &Call) -> Outcome {
    let path = call.text(0);
    let name = path.trim_end_matches('/').rsplit('/').next().filter(|name| !name.is_empty());
    Ok(Data::string(name.unwrap_or(if path.is_empty() { "." } else { "/" })))
}

pub fn dirname(call: &Call) -> Outcome {
    let path = call.text(0);
    let folder = portable(&normalise(Path::new(&path[..path.rfind('/').map_or(0, |slash| slash + 1)])));
    Ok(Data::string(if folder.is_empty() { "." } else { &folder }))
}

pub fn pathexpand(call: &Call) -> Outcome {
    match call.text(0).starts_with('~') {
        true => Err(NoValue::unresolved("the inputs do not show the home folder of the run")),
        false => Ok(Data::string(call.text(0))),
    }
}

fn by_path(call: &Call, value: Evaluated) -> Evaluated {
    call.evaluator.chosen(Choice::Key(call.arguments[0].clone()), value)
}

pub fn file(call: &Call) -> Picked {
    Ok(by_path(call, call.evaluator.file_text(call.text(0))?))
}

pub fn encoded(call: &Call, encode: fn(&[u8]) -> Data) -> Picked {
    let (bytes, origin) = call.evaluator.file_bytes(call.text(0))?;
    let file = Data::string("").from(origin);
    Ok(by_path(call, call.evaluator.computed(None, Operation::Other, vec![file], encode(&bytes))))
}

pub fn fileset(call: &Call) -> Outcome {
    let names = call.evaluator.matching_files(call.text(0), call.text(1))?;
    Ok(set(Type::String, names.into_iter().map(|name| Data::string(name).inherited()).collect()))
}

fn rendered(call: &Call, template: &Expr) -> Evaluated {
    let variables = call.evaluator.members_of(&call.arguments[1]).into_iter();
    let scope =
        variables.fold(Scope::apart(Notation::Template), |scope, it| scope.binding(&it.name, it.value));
    call.evaluator.expr(&scope, template)
}

pub fn templatefile(call: &Call) -> Picked {
    Ok(by_path(call, rendered(call, &*call.evaluator.template(call.text(0))?)))
}

pub fn templatestring(call: &Call) -> Picked {
    let (text, evaluator) = (&call.arguments[0], call.evaluator);
    call.afford(text.size())?;
    // Where the text is not written as it is, its parts can point only at all of it.
    let (written, whole) =
        (evaluator.written_as_is(text), evaluator.provenance(text).constants().next().cloned());
    let place = |range: std::ops::Range<usize>| match &written {
        Some(span) => {
            Span { file: span.file, range: span.range.start + range.start..span.range.start + range.end }
        }
        None => whole.clone().unwrap_or(Span { file: FileId::default(), range: 0..0 }),
    };
    match hcl::template(call.text(0), &place) {
        Ok(template) => Ok(rendered(call, &template).marked(text.marks)),
        Err(_) => invalid("the template does not parse"),
    }
}
