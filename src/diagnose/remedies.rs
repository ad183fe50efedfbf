//! Remedies that several causes share.

use super::Context;
use crate::knowledge::FactKind;
use crate::model::{Address, AttrPath, Ignoring, Remedy, RemedyKind, Value};
use crate::support::english::agree;

pub fn ignore_changes(context: &Context, address: &Address, paths: &[AttrPath]) -> Remedy {
    ignore(context, address, Ignoring::of(paths))
}

pub fn ignore(context: &Context, address: &Address, ignoring: Ignoring) -> Remedy {
    let mut hides =
        format!("later edits of {} will have no effect", agree(ignoring.paths.len(), "it", "them"));
    hides.extend(left_over(context, address).map(|warning| format!("; {warning}")));
    ignoring.remedy().hiding(hides)
}

/// What the plan will still do in place once the object is kept, where a pack warns of it.
fn left_over(context: &Context, address: &Address) -> Option<String> {
    let change = context.workspace.change(address)?;
    context.known(address).facts(FactKind::Disruptive).next()?;
    change.before.value().members().find_map(|(name, before)| {
        let path = AttrPath::attr(name);
        let fact = context.fact(address, FactKind::Disruptive, &path)?;
        let said: Vec<&str> = fact.why.iter().chain(&fact.remedy).map(String::as_str).collect();
        (!before.is_empty() && change.after.at(&path).is_empty())
            .then(|| format!("the plan will still remove `{name}` in place: {}", said.join("; ")))
    })
}

/// `advice` with an edit that writes the real values, where the inputs show those in full.
pub fn set_arguments(
    context: &Context,
    address: &Address,
    values: Vec<(AttrPath, Value)>,
    advice: String,
) -> Remedy {
    let inexact = context.workspace.change(address).map_or(&[][..], |change| &change.inexact);
    let whole = |(path, value): &(AttrPath, Value)| {
        !value.any(&|part| *part == Value::Withheld) && !inexact.iter().any(|shown| shown.starts_with(path))
    };
    let kind =
        if values.iter().all(whole) { RemedyKind::SetArguments(values) } else { RemedyKind::EditConfig };
    Remedy::new(kind, advice)
}

/// With no base, no input shows that anyone made an edit, and hiding the difference is never the cure.
pub fn replace_or_keep() -> Remedy {
    let advice = "if the new value is meant, save what the object holds, and let it be replaced. If not, write the state's value";
    Remedy::new(RemedyKind::Advice, advice)
        .hiding("if nobody changed this value, the API may keep its own, and then replacing will not help")
}

pub fn refresh_state(advice: &str) -> Remedy {
    Remedy::new(RemedyKind::Command(["apply", "-refresh-only"].map(String::from).into()), advice)
}
