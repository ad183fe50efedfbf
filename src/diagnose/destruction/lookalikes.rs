//! Differences that look like an edit and are none. Each has words and remedies of its own, since
//! those of its cause would mislead.

use super::verdict::{Verdict, Wording};
use crate::compare::{Difference, DifferenceKind, differences};
use crate::diagnose::gap::is_configured;
use crate::diagnose::remedies::{ignore_changes, set_arguments};
use crate::diagnose::{Context, units};
use crate::knowledge::quirks::Quirk;
use crate::model::{Action, AttrPath, Cause, Change, Confidence, Evidence, Proof, Remedy, RemedyKind, Value};

/// The verdict of a pack's quirk, or of a unit beside the value.
pub fn known(context: &Context, change: &Change, difference: &Difference) -> Option<Verdict> {
    let sides = |path: &AttrPath| match *path == difference.path {
        true => [difference.before, difference.after],
        false => [change.before.at(path), change.after.at(path)],
    };
    if difference.kind == DifferenceKind::Unknown {
        return None;
    }
    match context.quirk(&change.address, &difference.path, sides) {
        Some((quirk, path)) => Some(of_quirk(context, change, quirk, &path)),
        None => in_another_unit(context, change, difference).or_else(|| renamed(change, difference)),
    }
}

fn of_quirk(context: &Context, change: &Change, quirk: &Quirk, path: &AttrPath) -> Verdict {
    let address = &change.address;
    let needs_version = quirk.since.is_some() || quirk.fixed_in.is_some();
    let is_unsure =
        quirk.doubt.is_some() || (needs_version && context.workspace.provider_version(address).is_none());
    let confidence = if is_unsure { Confidence::Possible } else { Confidence::Likely };
    let verdict = Verdict::new(quirk.cause, confidence).proven_by(quirk.exact.then_some(Proof::SameValue));
    let mut remedies = Vec::new();
    if let Some(advice) = quirk.remedy.clone() {
        let paths = quirk.write.iter().filter_map(|path| path.parse().ok());
        let values: Vec<_> = paths.map(|path| (change.before.at(&path).clone(), path)).collect();
        remedies.push(match quirk.cause {
            // Plan text hides what does not change, and that needs no edit.
            _ if !values.is_empty() => {
                let shown = values.into_iter().filter(|(value, _)| !value.is_null());
                set_arguments(context, address, shown.map(|(value, path)| (path, value)).collect(), advice)
            }
            Cause::ObjectStopped => Remedy::new(RemedyKind::Advice, advice),
            Cause::ProviderUpgrade => Remedy::new(RemedyKind::UpgradeProvider, advice),
            _ => Remedy::new(RemedyKind::EditConfig, advice),
        });
    }
    remedies.extend(quirk.ignore.then(|| ignore_changes(context, address, std::slice::from_ref(path))));
    if remedies.is_empty() {
        return verdict.saying(&quirk.why);
    }
    let doubt = quirk.doubt.as_ref().map(|doubt| format!("; but {doubt}")).unwrap_or_default();
    let diagnostics = context.workspace.transcripts().flat_map(|transcript| &transcript.diagnostics);
    let mut warnings = diagnostics.filter(|it| !it.is_error && it.address.as_ref() == Some(address));
    let evidence = warnings.next().map(|it| Evidence::new(it.place, format!("Warning: {}", it.summary)));
    Verdict { evidence, wording: Some((format!("{}{doubt}", quirk.why), remedies)), ..verdict }
}

fn in_another_unit(context: &Context, change: &Change, difference: &Difference) -> Option<Verdict> {
    let path = &difference.path;
    let unit = units::is_scaled(difference.before, difference.after)
        .then(|| units::beside(context, &change.address, path))??;
    let why = format!("`{path}` is given in the unit of `{unit}`, and the state has it in a smaller one");
    let wording = Some((why, vec![units::remedy(path, Some(&unit))]));
    Some(Verdict { wording, ..Verdict::new(Cause::EquivalentValue, Confidence::Likely) })
}

/// The same value leaves one argument and enters another, as after a provider has renamed it.
fn renamed(change: &Change, difference: &Difference) -> Option<Verdict> {
    /// A shorter value, such as `true` or `none`, may be in two arguments by chance.
    const SHORTEST: usize = 6;
    let path = &difference.path;
    let value = difference.after.as_str().filter(|text| text.len() >= SHORTEST && path.len() == 1)?;
    let loses_it = |(name, old): &(&str, &Value)| {
        old.as_str() == Some(value) && change.after.at(&AttrPath::attr(name)).is_empty()
    };
    let (old, _) = change.before.value().members().find(loses_it).filter(|_| difference.before.is_empty())?;
    let why = format!(
        "the state has this very value under `{old}`, and the configuration gives it as `{path}`; the object \
         is as configured, and the provider takes the other argument for a change"
    );
    let remedies = vec![
        Remedy::new(
            RemedyKind::EditConfig,
            format!("give the value as `{old}`, if the provider still takes that"),
        ),
        Remedy::new(
            RemedyKind::Advice,
            format!("if `{old}` was renamed, take the object out of the state and import it again"),
        ),
    ];
    Some(Verdict {
        wording: Some((why, remedies)),
        ..Verdict::new(Cause::WrongArgument, Confidence::Possible)
    })
}

/// An update in place keeps the object, even where its provider plans the id as unknown.
pub fn id_stays(source: &Change) -> Option<Wording> {
    let is_so = source.action == Action::Update && source.after.value().member("id") == Some(&Value::Unknown);
    let address = &source.address;
    is_so.then(|| {
        let why = format!(
            "the value is taken from {address}, which is only updated in place. Its provider plans even its `id` \
             as unknown, so the value may well stay the same"
        );
        let first = RemedyKind::Command(vec!["apply".into(), format!("-target={address}")]);
        let upgrade = "upgrade the provider: a newer one may keep the id in its plan";
        let remedies = vec![
            Remedy::new(first, "apply that update by itself, and plan again"),
            Remedy::new(RemedyKind::UpgradeProvider, upgrade),
        ];
        (why, remedies)
    })
}

/// A JSON document of which the state has everything, and some plain members more. An API fills
/// in numbers and words; a whole list or object that is missing was more likely deleted.
pub fn added_members(context: &Context, change: &Change, difference: &Difference) -> Option<Verdict> {
    let (real, asked) = (difference.before.embedded_json()?, difference.after.embedded_json()?);
    let mut inside = differences(&AttrPath::default(), &real, &asked);
    inside.retain(|inner| {
        inner.kind != DifferenceKind::Reordered && !(inner.before.is_zero() && inner.after.is_empty())
    });
    let is_plain = |value: &Value| value.scalar_text().is_some() || value.is_empty();
    let is_added = |inner: &Difference| match inner.after {
        Value::Null => inner.kind == DifferenceKind::Removed && is_plain(inner.before),
        // Plan text hides the members that stay, so their object looks empty.
        Value::Object(left) if left.is_empty() && matches!(inner.before, Value::Object(_)) => {
            inner.before.members().all(|(_, member)| is_plain(member))
        }
        _ => false,
    };
    if !inside.iter().all(is_added) {
        return None;
    }
    let path = &difference.path;
    let why = format!(
        "the document in `{path}` differs only in members that the state has and the configuration leaves out. \
         An API adds its defaults like this, and then every plan replaces the object; but members that were \
         just deleted from the configuration look the same"
    );
    let advice = format!("write those members into `{path}`, with the values that the state has");
    let remedy =
        set_arguments(context, &change.address, vec![(path.clone(), difference.before.clone())], advice);
    Some(Verdict {
        wording: Some((why, vec![remedy])),
        ..Verdict::new(Cause::OmittedInConfig, Confidence::Possible)
    })
}

/// An unknown that no expression gives: the provider computes the value anew.
pub fn never_set(context: &Context, change: &Change, difference: &Difference) -> Option<Verdict> {
    let (address, path) = (&change.address, &difference.path);
    // Beside another forcing path, it may only follow from that replacement.
    let is_null = || {
        change.replace_paths.len() == 1
            && context.workspace.sources.is_some()
            && context.evaluators.argument(address, path).is_some_and(|value| value.is_null())
    };
    if is_configured(context, address, path) != Some(false) && !is_null() {
        return None;
    }
    if context.is_read_only(address, path) {
        return Some(Verdict::new(Cause::Unexplained, Confidence::Certain));
    }
    let why = format!(
        "the configuration does not set `{path}`, and the provider plans to compute it anew instead of keeping \
         what the state has; often any other change of the resource sets that off"
    );
    let has_value = !difference.before.is_empty() && *difference.before != Value::Withheld;
    let set = has_value.then(|| {
        let advice = format!("if `{path}` is an argument, set it to what the state has");
        match context.is_argument(address, path) {
            true => set_arguments(context, address, vec![(path.clone(), difference.before.clone())], advice),
            false => Remedy::new(RemedyKind::EditConfig, advice),
        }
    });
    let upgrade = "upgrade the provider, and report it if the newest release does the same";
    let remedies = set.into_iter().chain([Remedy::new(RemedyKind::UpgradeProvider, upgrade)]).collect();
    Some(Verdict {
        wording: Some((why, remedies)),
        ..Verdict::new(Cause::OmittedInConfig, Confidence::Likely)
    })
}

/// The words of these verdicts together, where each has its own.
pub fn wording(context: &Context, change: &Change, verdicts: &[(&Difference, Verdict)]) -> Option<Wording> {
    let (mut reasons, mut remedies): (Vec<&str>, Vec<Remedy>) = Default::default();
    let mut ignored: Vec<AttrPath> = Vec::new();
    for (_, verdict) in verdicts {
        let (why, own) = verdict.wording.as_ref()?;
        if !reasons.contains(&why.as_str()) {
            reasons.push(why);
        }
        for remedy in own {
            match &remedy.kind {
                RemedyKind::IgnoreChanges(ignoring) => ignored.extend(ignoring.paths.iter().cloned()),
                _ if remedies.iter().any(|earlier| earlier.advice == remedy.advice) => {}
                _ => remedies.push(remedy.clone()),
            }
        }
    }
    // Ignoring only one of them would still destroy the object.
    ignored.dedup();
    remedies.extend((!ignored.is_empty()).then(|| ignore_changes(context, &change.address, &ignored)));
    Some((reasons.join("; "), remedies))
}
