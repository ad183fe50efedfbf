//! Drops the entries of a `depends_on` that hold a read back until apply.

use std::rc::Rc;

use super::context::{FixContext, NOT_WRITTEN_OUT};
use super::text::Edit;
use super::text::syntax::{Syntax, Written};
use super::{Attempt, Part};
use crate::eval::references::{Standing, reads};
use crate::model::Action;
use crate::model::address::ModuleStep;
use crate::model::config::Argument;
use crate::model::expr::Expr;
use crate::model::files::Span;

/// `name` is where the word `depends_on` stands.
pub fn drop_pending(context: &FixContext, name: &Span) -> Attempt {
    let (module, argument) = find(context, name).ok_or(NOT_WRITTEN_OUT)?;
    let entries = argument.value.parts();
    let (settled, pending): (Vec<&Expr>, Vec<&Expr>) =
        entries.iter().partition(|entry| is_settled(context, &module, entry));
    let spans = |entries: &[&Expr]| entries.iter().filter_map(|entry| entry.span.clone()).collect::<Vec<_>>();
    let edits = if settled.is_empty() {
        vec![Edit::Remove(argument.span().ok_or(NOT_WRITTEN_OUT)?)]
    } else if pending.is_empty() {
        return Ok(Vec::new());
    } else {
        let list = argument.value.span.clone().ok_or(NOT_WRITTEN_OUT)?;
        let syntax = context.syntax(&list);
        if syntax == Syntax::Native && context.config.source(&list).contains('\n') {
            spans(&pending).into_iter().map(Edit::Remove).collect()
        } else {
            let kept =
                spans(&settled).iter().map(|it| Written::Source(context.config.source(it).into())).collect();
            vec![Edit::Replace(list, syntax.written(&Written::List(kept)))]
        }
    };
    let summary = format!("drop the `depends_on` in {} that defers the read", context.file_name(name));
    Ok(vec![Rc::new(Part::new(summary, edits))])
}

fn find<'w>(context: &FixContext<'w>, name: &Span) -> Option<(Vec<ModuleStep>, &'w Argument)> {
    context.config.modules().into_iter().find_map(|(path, module)| {
        let metas =
            module.resources.values().map(|it| &it.meta).chain(module.calls.values().map(|it| &it.meta));
        let mut lists = metas.filter_map(|meta| meta.depends_on.as_ref());
        Some((path, lists.find(|list| list.name_span.as_ref() == Some(name))?))
    })
}

/// Whether the entry names a managed resource that the plan leaves alone, in every instance.
fn is_settled(context: &FixContext, module: &[ModuleStep], entry: &Expr) -> bool {
    let is_call = entry.reference().is_none_or(|path| path.first_name() == "module");
    let Some(origin) = reads(context.config, &Standing::in_module(module), entry).pop().filter(|_| !is_call)
    else {
        return false;
    };
    let unchanged = |it: &&_| context.workspace.change(it).is_none_or(|change| change.action == Action::NoOp);
    origin.address.is_managed() && context.served_with(&origin.address).iter().all(unchanged)
}
