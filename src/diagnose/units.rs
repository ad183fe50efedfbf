//! A number that has its unit in another argument, as `capacity` has in `capacity_unit`.

use super::Context;
use crate::model::finding::{Comparison, View};
use crate::model::{Address, AttrPath, Remedy, RemedyKind, Step, Value};

/// The argument that gives the unit of the number at `path`, where one is set.
pub fn beside(context: &Context, address: &Address, path: &AttrPath) -> Option<AttrPath> {
    let name = path.steps().last()?.name()?;
    let names = [format!("{name}_unit"), format!("{name}_units"), "unit".to_owned()];
    let mut siblings = names.into_iter().map(|name| {
        let mut sibling = path.prefix(path.len() - 1);
        sibling.0.push(Step::Attr(name.into()));
        sibling
    });
    siblings.find(|sibling| {
        let configured = || context.evaluators.argument(address, sibling).map(|value| value.partial());
        context.workspace.planned(address).at(sibling).as_str().is_some_and(|unit| !unit.is_empty())
            || configured().is_some_and(|unit| unit.as_str().is_some())
    })
}

/// Whether `real` is `asked` in a smaller unit of size: 1000 or 1024 times it, or a power of that.
pub fn is_scaled(real: &Value, asked: &Value) -> bool {
    let number = |value: &Value| value.scalar_text()?.parse::<u128>().ok().filter(|number| *number > 0);
    number(real).zip(number(asked)).is_some_and(|(real, asked)| {
        let mut factors = (1..=5).flat_map(|power| [1000_u128.pow(power), 1024_u128.pow(power)]);
        factors.any(|factor| asked.checked_mul(factor) == Some(real))
    })
}

/// Whether the state's number has a unit beside it and is so much larger that it may be in another one.
pub fn may_differ(context: &Context, address: &Address, comparison: &Comparison) -> bool {
    const SUSPECT_RATIO: f64 = 100.0;
    let number =
        |view| comparison.view(view)?.scalar_text()?.parse::<f64>().ok().filter(|number| *number > 0.0);
    let asked = number(View::Plan).or_else(|| number(View::Configuration));
    number(View::State).zip(asked).is_some_and(|(real, asked)| real / asked >= SUSPECT_RATIO)
        && beside(context, address, &comparison.path).is_some()
}

/// Copying the number alone would multiply it by the unit once more.
pub fn remedy(path: &AttrPath, unit: Option<&AttrPath>) -> Remedy {
    let unit = unit.map_or_else(|| "the argument that gives its unit".to_owned(), |unit| format!("`{unit}`"));
    let advice = format!(
        "write `{path}` as the provider returns it and remove {unit} in the same edit, since the number alone \
         would ask for a far larger size; or upgrade the provider"
    );
    Remedy::new(RemedyKind::EditConfig, advice)
}
