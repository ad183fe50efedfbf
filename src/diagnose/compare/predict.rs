//! What a plan would show, from the configuration and a state alone. In doubt it takes the state's
//! value, since a false alarm costs more than a miss.

use std::collections::BTreeMap;

use super::forecast::{Forecast, is_digest_of};
use super::tolerance::is_tolerated;
use super::{Fit, Tally, Uncompared, flags, only_steers};
use crate::compare::{Difference, DifferenceKind, differences, spelling};
use crate::diagnose::Context;
use crate::diagnose::destruction::Classifier;
use crate::eval::Evaluator;
use crate::model::address::module_prefix;
use crate::model::config::Configuration;
use crate::model::finding::{Effect, View};
use crate::model::schema::Shape;
use crate::model::variables::Assignment;
use crate::model::{
    Action, Address, AttrPath, Cause, Change, Finding, Key, Object, Remedy, RemedyKind, Set, Severity, Value,
};
use crate::support::english::listed;

/// `moved` blocks that are followed in a row.
const MOST_MOVES: usize = 16;

pub fn find(context: &Context, classifier: &Classifier, findings: &mut Vec<Finding>) -> Tally {
    let mut tally = Tally { is_predicted: true, ..Tally::default() };
    let (Some(evaluator), Some(state)) = (&context.evaluators.sources, context.workspace.states.last())
    else {
        return tally;
    };
    let (declared, mut claimed) = (evaluator.declared(), Set::default());
    for (block, why) in &declared.unexpanded {
        let reason = format!("its instances are not known: {}", why.reason);
        tally.uncompared.push(Uncompared {
            subject: block.clone(),
            address: block.parse().ok(),
            path: None,
            reason,
        });
    }
    for address in declared.instances.iter().filter(|address| address.is_managed()) {
        let fit = match stored_object(context, evaluator.config, address) {
            Some(object) => {
                claimed.insert(&object.address);
                compare(context, evaluator, classifier, (address, object), findings, &mut tally)
            }
            None if state.partial => continue,
            None => Fit::NotCreated,
        };
        tally.objects.push((address.clone(), fit));
    }
    let unclaimed = state.objects.iter().filter(|object| {
        object.address.is_managed() && object.deposed.is_none() && !claimed.contains(&object.address)
    });
    for address in
        unclaimed.map(|object| &object.address).filter(|address| is_surely_undeclared(evaluator, address))
    {
        let advice = "to keep the object, declare it again, or add a moved or a removed block for it";
        findings.push(Finding {
            headline: Some("is in the state and not in the configuration, so a plan would destroy it".into()),
            remedies: vec![Remedy::new(RemedyKind::Advice, advice)],
            ..Finding::new(
                Some(address),
                Cause::RemovedFromConfig,
                "nothing in the configuration declares this instance",
            )
        });
        tally.objects.push((address.clone(), Fit::Differs));
    }
    tally
}

fn is_surely_undeclared(evaluator: &Evaluator, address: &Address) -> bool {
    let path: AttrPath = address.block().parse().unwrap_or_default();
    let is_released = evaluator.config.modules().iter().any(|(calls, module)| {
        module.removed.iter().any(|removed| {
            format!("{}{}", module_prefix(calls), removed.from)
                .parse()
                .is_ok_and(|from| path.starts_with(&from))
        })
    });
    let module = address.module();
    let calls = (0..module.len()).map(|depth| {
        evaluator.has_instance(
            &module[..depth],
            &format!("module.{}", module[depth].name),
            module[depth].key.as_ref(),
        )
    });
    let mut answers = calls
        .chain(std::iter::once_with(|| evaluator.has_instance(module, address.local_name(), address.key())));
    !is_released && matches!(answers.find(|answer| !matches!(answer, Ok(true))), Some(Ok(false)))
}

/// The object that an instance will have once the `moved` blocks are carried out.
fn stored_object<'w>(context: &Context<'w>, config: &Configuration, address: &Address) -> Option<&'w Object> {
    let moved_from = |address: &Address| {
        (0..=address.module().len()).find_map(|depth| {
            let prefix = module_prefix(&address.module()[..depth]);
            config.module(&address.module()[..depth])?.moved.iter().find_map(|moved| {
                let rest = address.as_str().strip_prefix(&prefix)?.strip_prefix(&moved.to.to_string())?;
                (rest.is_empty() || rest.starts_with(['.', '[']))
                    .then(|| format!("{prefix}{}{rest}", moved.from).parse().ok())?
            })
        })
    };
    // Terraform itself moves an object that gains or loses `count`.
    let implied = |address: &Address| match address.key() {
        None => Some(address.with_key(Some(Key::Index(0)))),
        Some(key) => (*key == Key::Index(0)).then(|| address.with_key(None)),
    };
    let mut earlier = std::iter::successors(Some(address.clone()), moved_from).take(MOST_MOVES);
    earlier.find_map(|address| {
        context.workspace.object(&address).or_else(|| context.workspace.object(&implied(&address)?))
    })
}

fn compare(
    context: &Context,
    evaluator: &Evaluator,
    classifier: &Classifier,
    (address, object): (&Address, &Object),
    findings: &mut Vec<Finding>,
    tally: &mut Tally,
) -> Fit {
    let Some(resource) = evaluator.config.resource(address) else { return Fit::Matches };
    let (stored, table) = (object.attributes.value(), context.table(address));
    let mut written = BTreeMap::new();
    for (name, value) in evaluator.settings(address) {
        let path = AttrPath::attr(name);
        let reason = match value.gap() {
            _ if name == "timeouts" || resource.ignores(&path) => None,
            _ if context.is_write_only(address, &path) && !value.is_null() => {
                Some("it is write-only, so no state holds it".into())
            }
            Some(why) => Some(why.reason.to_string()),
            None => is_digest_of(stored.at(&path), &value.partial())
                .then(|| "the state holds only a digest or a mask of it".into()),
        };
        tally.uncompared.extend(reason.map(|reason| Uncompared {
            subject: address.to_string(),
            address: Some(address.clone()),
            path: Some(path),
            reason,
        }));
        written.insert(name.to_owned(), value.partial());
    }
    let forecast = Forecast { context, address, resource, table: table.as_deref() };
    let mut after = forecast.block(&AttrPath::default(), &Value::object(written), stored);
    let mut before = stored.clone();
    forecast.add_provider_defaults(evaluator, &mut before, &mut after);
    let change = Change {
        before: before.into(),
        after: after.into(),
        ..Change::new(address.clone(), Action::Update, object.place)
    };
    let mut found = differences(&AttrPath::default(), change.before.value(), change.after.value());
    found.retain(|difference| match difference.kind {
        DifferenceKind::Reordered => {
            context.shape(address, &difference.path) == Some(Shape::List)
                && !context.is_unordered(address, &difference.path)
        }
        kind => kind != DifferenceKind::Emptiness,
    });
    found.retain(|difference| !is_tolerated(context, address, difference));
    let effect =
        |difference: &Difference| match (difference.kind, spelling(difference.before, difference.after)) {
            (DifferenceKind::Changed, None) => context.foreseen_effect(address, &difference.path, None),
            (DifferenceKind::Changed | DifferenceKind::Reordered, _) => Effect::Unknown,
            _ => context.foreseen_effect(
                address,
                &difference.path,
                Some(if difference.after.is_empty() { difference.before } else { difference.after }),
            ),
        };
    let (steering, real): (Vec<_>, Vec<_>) =
        found.into_iter().partition(|it| effect(it) != Effect::Replace && only_steers(context, address, it));
    let marks = object.attributes.sensitive_paths();
    let worst = real.iter().map(effect).max();
    for mut finding in classifier.explain(&change, &real, &effect) {
        finding.action = None;
        finding.headline = Some(headline(worst).into());
        finding.severity = if finding.comparisons.iter().any(|it| it.effect == Some(Effect::Replace)) {
            Severity::Error
        } else {
            Severity::Warning
        };
        for comparison in &mut finding.comparisons {
            comparison
                .views
                .iter_mut()
                .filter(|(view, _)| *view == View::Plan)
                .for_each(|(view, _)| *view = View::Configuration);
            comparison.is_secret = marks.iter().any(|mark| mark.shares_names(&comparison.path));
        }
        findings.push(finding);
    }
    findings.extend(flags(&change, &steering, View::Configuration, false));
    match (real.is_empty(), steering.is_empty()) {
        (true, true) => Fit::Matches,
        (true, false) => Fit::OnlyFlags,
        (false, _) => Fit::Differs,
    }
}

fn headline(worst: Option<Effect>) -> &'static str {
    match worst {
        Some(Effect::Replace) => "differs from the configuration, and a plan would replace it",
        Some(Effect::Update) => "differs from the configuration, and a plan would change it",
        _ => "differs from the configuration",
    }
}

/// A prediction from the defaults alone is wrong where the runs are given a variable file.
pub fn unread_variable_files(context: &Context) -> Option<String> {
    let config = context.workspace.sources.as_deref()?;
    let is_named = config
        .assignments
        .values()
        .flatten()
        .any(|assignment| matches!(assignment, Assignment::NamedFile(_)));
    let mut names = config.tree()?.files_in(config.given_folder()).ok().filter(|_| !is_named)?;
    names.retain(|name| {
        name.contains(".tfvars")
            && !name.ends_with("example")
            && config
                .files
                .find(&crate::support::paths::normalise(&config.given_folder().join(name)))
                .is_none()
    });
    (!names.is_empty()).then(|| format!("{} was not read, as Terraform reads it only with -var-file; if your plans use it, add --var-file", listed(names)))
}
