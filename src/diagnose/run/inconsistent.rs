//! `inconsistent-result`: Terraform rejected what the provider returned.

use super::errors::RunError;
use crate::diagnose::{Context, units};
use crate::model::address::unquote;
use crate::model::finding::{Comparison, View};
use crate::model::{AttrPath, Cause, Confidence, Evidence, Finding, Remedy, RemedyKind, Value};
use crate::support::english::listed;

const UPGRADE: &str =
    "this is a bug in the provider: upgrade it, and report it if the newest release does the same";

pub fn explain(context: &Context, error: &RunError) -> Finding {
    let Difference { path, values } = difference(error).unwrap_or_default();
    let what = if path.is_empty() { "the object".to_owned() } else { listed([&path]) };
    let summary = &error.diagnostic.summary;
    let upgrade = Remedy::new(RemedyKind::UpgradeProvider, UPGRADE);
    let (why, remedy) = if error.text.contains("was present, but now absent") && path.is_empty() {
        let advice = "check whether the object exists, and import it if so: the API may show new objects only after a delay";
        (
            "the provider created the object and then could not find it, so it is not in the state".into(),
            Remedy::new(RemedyKind::Advice, advice),
        )
    } else if summary.contains("final plan") {
        let advice = "apply again; if it recurs, look for an input that changes during the apply, such as a file, or upgrade the provider";
        (
            format!("{what} came out differently when the provider planned it again during the apply"),
            Remedy::new(RemedyKind::Advice, advice),
        )
    } else if let Some((planned, returned)) = values.as_ref().filter(|(planned, _)| !planned.is_null()) {
        (
            format!(
                "the provider planned one value for {what}, and the API stored another; the change itself was made"
            ),
            write_as_stored(context, error, &path, planned, returned),
        )
    } else {
        (format!("what the provider returned for {what} is not what its plan or schema allows"), upgrade)
    };
    let views = |(planned, returned)| vec![(View::Plan, planned), (View::Api, returned)];
    let finding = Finding {
        confidence: Confidence::Certain,
        // The detail spells the values out, and only a comparison can mask them by their path.
        evidence: vec![Evidence::new(error.diagnostic.place, summary)],
        comparisons: values.map(|values| Comparison::new(path.clone(), views(values))).into_iter().collect(),
        paths: Some(path).filter(|path| !path.is_empty()).into_iter().collect(),
        ..error.subject.finding(Cause::InconsistentResult, why)
    };
    error.subject.advise(context, finding, &error.text, remedy)
}

fn write_as_stored(
    context: &Context,
    error: &RunError,
    path: &AttrPath,
    planned: &Value,
    returned: &Value,
) -> Remedy {
    let declared = error.subject.address.as_ref().and_then(|address| context.workspace.declaration(address));
    if returned.is_null() {
        return Remedy::new(
            RemedyKind::UpgradeProvider,
            format!("the API dropped the value: leave the argument out; or else {UPGRADE}"),
        );
    }
    let unit = error.subject.address.as_ref().and_then(|address| units::beside(context, address, path));
    if units::is_scaled(returned, planned) && (unit.is_some() || declared.is_none()) {
        return units::remedy(path, unit.as_ref());
    }
    let kind =
        match declared.filter(|_| unit.is_none()).and_then(|resource| resource.block.body.setting(path)) {
            Some(_) => RemedyKind::SetArguments(vec![(path.clone(), returned.clone())]),
            None => RemedyKind::EditConfig,
        };
    Remedy::new(
        kind,
        "write the value in the configuration as the API returns it; if the failed create left the object tainted, untaint it to keep it",
    )
}

#[derive(Default)]
struct Difference {
    path: AttrPath,
    /// As planned, and as returned.
    values: Option<(Value, Value)>,
}

/// `new value: .a.b[0]: was cty.StringVal("x"), but now cty.StringVal("y").`
fn difference(error: &RunError) -> Option<Difference> {
    let text = &error.text;
    let after_address = || text.split_once(&format!("value for {}.", error.subject.address.as_ref()?));
    let (_, rest) = text
        .split_once("new value: .")
        .or_else(|| text.split_once("new value for ."))
        .or_else(after_address)?;
    let (path, rest) = AttrPath::parse_prefix(rest)?;
    let values = rest.strip_prefix(": was ").and_then(|rest| {
        let (planned, rest) = cty_value(rest)?;
        Some((planned, cty_value(rest.strip_prefix(", but now ")?)?.0))
    });
    Some(Difference { path, values })
}

/// A scalar as go-cty prints it, and what follows.
fn cty_value(text: &str) -> Option<(Value, &str)> {
    if let Some(rest) = text.strip_prefix("cty.StringVal(") {
        let (string, rest) = unquote(rest)?;
        return Some((Value::String(string), rest.strip_prefix(')')?));
    }
    if let Some(rest) =
        text.strip_prefix("cty.NumberIntVal(").or_else(|| text.strip_prefix("cty.NumberFloatVal("))
    {
        let (number, rest) = rest.split_once(')')?;
        // A large whole number is printed as `4.294967296e+10`.
        let plain =
            number.parse::<f64>().ok().filter(|it| number.contains("e+") && it.abs() < 2_f64.powi(53));
        return Some((Value::Number(plain.map_or_else(|| number.into(), |it| it.to_string())), rest));
    }
    let words = [("null", Value::Null), ("cty.True", Value::Bool(true)), ("cty.False", Value::Bool(false))];
    words.into_iter().find_map(|(word, value)| Some((value, text.strip_prefix(word)?)))
}
