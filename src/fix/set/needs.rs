//! Breaks "give this path its real value" into single wishes, and rules out those that no edit may grant.

use crate::compare::{DifferenceKind, agrees, compatible, differences};
use crate::diagnose::wish_for;
use crate::eval::solve::{Answer, Wish};
use crate::eval::{Evaluated, Evaluator, Moment, Nothing};
use crate::fix::Goal;
use crate::fix::context::FixContext;
use crate::model::{Action, Address, AttrPath, Value};
use crate::redact::Redactor;

/// A path with the object's real value, and what the configuration asks for there.
pub struct Wanted<'f> {
    pub path: &'f AttrPath,
    pub real: &'f Value,
    pub asked: Option<&'f Value>,
}

/// One thing that one instance needs.
pub struct Need<'w> {
    pub address: &'w Address,
    pub path: AttrPath,
    pub wish: Wish,
    pub doubt: Option<&'static str>,
    pub answer: Answer,
}

impl Need<'_> {
    pub fn is_met(&self, context: &FixContext, evaluator: &Evaluator) -> bool {
        value_at(context, evaluator, self.address, &self.path)
            .is_some_and(|value| self.wish.is_granted_by(&value))
    }

    /// The whole value that is needed at its path.
    pub fn real(&self) -> Option<&Value> {
        if let Wish::Be(real) | Wish::Order(real) = &self.wish { Some(real) } else { None }
    }
}

fn value_at(
    context: &FixContext,
    evaluator: &Evaluator,
    address: &Address,
    path: &AttrPath,
) -> Option<Evaluated> {
    evaluator.argument(address, path, context.workspace.planned(address))
}

/// What the configuration has already is left out.
pub fn needs_of<'w>(
    context: &FixContext<'w>,
    redactor: &Redactor,
    address: &'w Address,
    wanted: &[Wanted],
    doubt: Option<&'static str>,
) -> Vec<Result<Need<'w>, String>> {
    if let Err(reason) = context.resource(address) {
        return vec![Err(reason)];
    }
    let mut needs = Vec::new();
    for wanted in wanted {
        match wishes(context, address, wanted) {
            Ok(wishes) => {
                needs.extend(wishes.into_iter().filter_map(|(path, wish)| {
                    need(context, redactor, address, path, wish, doubt).transpose()
                }))
            }
            Err(reason) => needs.push(Err(reason)),
        }
    }
    needs
}

fn wishes(
    context: &FixContext,
    address: &Address,
    &Wanted { path, real, asked }: &Wanted,
) -> Result<Vec<(AttrPath, Wish)>, String> {
    let wish = |path: &AttrPath, real, asked| match wish_for(path, real, asked) {
        (at, Wish::Gain(element)) => {
            let like = context.workspace.planned(address).at(&at).elements().first();
            (at, Wish::Gain(context.block_as_written(address, path, &element, like)))
        }
        (at, Wish::Be(real)) => (at, Wish::Be(context.as_written(address, path, &real))),
        other => other,
    };
    if real.any(&|value| matches!(value, Value::Unknown | Value::Withheld)) {
        return Err(format!("the inputs do not show the real value of `{path}`"));
    }
    if context.is_read_only(address, path) {
        return Err(format!("only the provider sets `{path}`"));
    }
    if let Some(element @ (_, Wish::Gain(_) | Wish::Lose(_))) = asked.map(|asked| wish(path, real, asked)) {
        return Ok(vec![element]);
    }
    let Some(change) = context.workspace.change(address) else {
        let asked = value_at(context, context.evaluator(), address, path)
            .map(|value| value.partial())
            .unwrap_or_default();
        let is_order = crate::compare::is_reordered(real, &asked) && !context.is_unordered(address, path);
        return Ok(vec![(
            path.clone(),
            if is_order {
                Wish::Order(real.clone())
            } else {
                Wish::Be(context.as_written(address, path, real))
            },
        )]);
    };
    if change.unindexed.iter().chain(&change.inexact).any(|hidden| hidden.starts_with(path)) {
        return Err(format!("the plan text may hide parts of `{path}`: give the plan JSON"));
    }
    let planned = change.after.at(path);
    if real.is_empty() || planned.is_empty() || *planned == Value::Unknown {
        return Ok(vec![(path.clone(), Wish::Be(context.as_written(address, path, real)))]);
    }
    // To keep an object, only what forces its replacement is set: any other difference may be wanted.
    let is_wanted = |inner: &AttrPath| {
        let forcing = &change.replace_paths;
        context.goal != Goal::Keep
            || forcing.is_empty()
            || inner == path
            || forcing.iter().any(|forcing| forcing.shares_names(inner))
    };
    let mut found = differences(path, real, planned);
    found.retain(|it| {
        it.kind != DifferenceKind::Unknown
            && is_wanted(&it.path)
            && (it.path == *path
                || !compatible(it.before, it.after)
                || it.path.steps().last().is_some_and(|step| step.name().is_none()))
    });
    Ok(found.iter().map(|it| wish(&it.path, it.before, it.after)).collect())
}

fn need<'w>(
    context: &FixContext<'w>,
    redactor: &Redactor,
    address: &'w Address,
    path: AttrPath,
    wish: Wish,
    doubt: Option<&'static str>,
) -> Result<Option<Need<'w>>, String> {
    let evaluator = context.evaluator();
    let value = value_at(context, evaluator, address, &path).ok_or("its block cannot be evaluated")?;
    let change = context
        .workspace
        .change(address)
        .filter(|change| matches!(change.action, Action::Update | Action::Replace));
    let planned = change.and_then(|change| change.after.value().get(&path));
    // The plan's variables are those from before an edit of their file.
    let is_in_files =
        || value_at(context, &Evaluator::new(context.config, &Nothing, Moment::Stored), address, &path);
    if wish.is_granted_by(&value) {
        return match value.is_null()
            && planned.is_some_and(|planned| !planned.is_empty())
            && context.goal == Goal::Keep
        {
            true => Err(format!(
                "`{path}` is left out already: plan again, and ignore it if a default still wins"
            )),
            false => Ok(None),
        };
    }
    if let Wish::Be(real) | Wish::Order(real) | Wish::Gain(real) = &wish
        && (redactor.is_secret(address, &path, real) || (value.is_secret() && real.scalar_text().is_some()))
    {
        return Err(format!("the real value of `{path}` is a secret, which is never written into a file"));
    }
    if value.is_null() && planned == Some(&Value::Unknown) && !context.is_argument(address, &path) {
        return Err(format!("the provider computes `{path}`, and may refuse a value for it"));
    }
    let answer = evaluator.solve(&value, &wish);
    if let Some((variable, how)) = answer.given_elsewhere.as_ref().filter(|_| answer.solutions.is_empty()) {
        return match is_in_files().is_some_and(|value| wish.is_granted_by(&value)) {
            true => Ok(None),
            false => Err(format!(
                "`{variable}` is in no file that was read, and comes from {how}: change it there, or give its file with --var-file"
            )),
        };
    }
    let is_partial = change.is_some_and(|change| change.partial);
    let is_hidden = |planned: &Value| is_partial && planned.scalar_text().is_none();
    if planned.is_some_and(|planned| {
        !is_hidden(planned)
            && !agrees(&value.partial(), planned)
            && crate::compare::spelling(&value.partial(), planned).is_none()
    }) {
        return Err(format!("`{path}` is not written as the plan has it: plan again, or edit it by hand"));
    }
    Ok(Some(Need { address, path, wish, doubt, answer }))
}
