//! Drops the entries of a `depends_on` that hold a read back until apply.

use std::rc::Rc;

use super::stack::{NOT_WRITTEN_OUT, Stack};
use super::text::Edit;
use super::text::syntax::{Syntax, Written};
use super::{Attempt, Part};
use crate::join::trace::{Scope, Target, resolve};
use crate::model::Action;
use crate::model::address::ModuleStep;
use crate::model::config::{Argument, Span};
use crate::model::expr::Expr;

/// `name` is where the word `depends_on` stands.
pub fn drop_pending(stack: &Stack, name: &Span) -> Attempt {
    let (module, argument) = find(stack, name).ok_or(NOT_WRITTEN_OUT)?;
    let entries = argument.value.parts();
    let (settled, pending): (Vec<&Expr>, Vec<&Expr>) =
        entries.iter().partition(|entry| is_settled(stack, &module, entry));
    let spans = |entries: &[&Expr]| entries.iter().filter_map(|entry| entry.span.clone()).collect::<Vec<_>>();
    let edits = if settled.is_empty() {
        vec![Edit::Remove(argument.span().ok_or(NOT_WRITTEN_OUT)?)]
    } else if pending.is_empty() {
        return Ok(Vec::new());
    } else {
        let list = argument.value.span.clone().ok_or(NOT_WRITTEN_OUT)?;
        let syntax = stack.syntax(&list);
        if syntax == Syntax::Native && stack.config.source(&list).contains('\n') {
            spans(&pending).into_iter().map(Edit::Remove).collect()
        } else {
            let kept =
                spans(&settled).iter().map(|it| Written::Source(stack.config.source(it).into())).collect();
            vec![Edit::Replace(list, syntax.written(&Written::List(kept)))]
        }
    };
    let summary = format!("drop the `depends_on` in {} that defers the read", stack.file_name(name));
    Ok(vec![Rc::new(Part::new(summary, edits))])
}

fn find<'w>(stack: &Stack<'w>, name: &Span) -> Option<(Vec<ModuleStep>, &'w Argument)> {
    stack.config.modules().into_iter().find_map(|(path, module)| {
        let metas =
            module.resources.values().map(|it| &it.meta).chain(module.calls.values().map(|it| &it.meta));
        let mut lists = metas.filter_map(|meta| meta.depends_on.as_ref());
        Some((path, lists.find(|list| list.name_span.as_ref() == Some(name))?))
    })
}

/// Whether the entry names a managed resource that the plan leaves alone, in every instance.
fn is_settled(stack: &Stack, module: &[ModuleStep], entry: &Expr) -> bool {
    let target =
        entry.reference().map(|path| resolve(stack.config, &Scope::module_level(module), path.steps()));
    let Some(Target::Resource(origin)) = target else { return false };
    let unchanged = |it: &&_| stack.workspace.change(it).is_none_or(|change| change.action == Action::NoOp);
    origin.address.is_managed() && stack.served_with(&origin.address).iter().all(unchanged)
}
