//! What a plan would show, from the configuration and a state alone. In doubt it takes the state's
//! value, since a false alarm costs more than a miss.

use std::collections::{BTreeMap, BTreeSet};

use super::{Fit, Tally, Uncompared, flags, only_steers};
use crate::compare::{Difference, DifferenceKind, agrees, compatible, differences, pair, spelling};
use crate::diagnose::Context;
use crate::diagnose::destruction::Classifier;
use crate::eval::Evaluator;
use crate::knowledge::tables::Table;
use crate::model::address::module_prefix;
use crate::model::config::{Configuration, Resource};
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
        .chain(std::iter::once_with(|| evaluator.has_instance(module, &address.local_name(), address.key())));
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
    let mut after = forecast.block(&AttrPath::default(), &Value::Object(written), stored);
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

fn is_digest_of(stored: &Value, written: &Value) -> bool {
    let is_digest = |value: &Value| {
        value.as_str().is_some_and(|text| {
            matches!(text.len(), 32 | 40 | 64 | 128) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
        })
    };
    let is_starred =
        stored.as_str().is_some_and(|text| text.len() > 3 && text.bytes().all(|byte| byte == b'*'));
    (is_starred || (is_digest(stored) && !is_digest(written))) && !written.is_empty()
}

/// Fills in what a provider would, for one instance.
struct Forecast<'f, 'w> {
    context: &'f Context<'w>,
    address: &'f Address,
    resource: &'f Resource,
    table: Option<&'f Table>,
}

impl Forecast<'_, '_> {
    fn block(&self, path: &AttrPath, written: &Value, stored: &Value) -> Value {
        let names: BTreeSet<&str> = written.members().chain(stored.members()).map(|(name, _)| name).collect();
        let member = |name: &str| {
            let [written, stored] = [written, stored].map(|side| side.member(name).unwrap_or(&Value::Null));
            (name.to_owned(), self.value(&path.child(name), written, stored))
        };
        Value::Object(names.into_iter().map(member).collect())
    }

    fn value(&self, path: &AttrPath, written: &Value, stored: &Value) -> Value {
        let argument = self.table.and_then(|table| table.at(path));
        let is_block_run = matches!(written, Value::List(_))
            && !matches!(
                self.resource.block.body.setting(path),
                Some(crate::model::config::Setting::Argument(_))
            );
        let is_unseen = *stored == Value::Withheld
            || is_digest_of(stored, written)
            || self.context.is_write_only(self.address, path);
        match (written, stored) {
            _ if path.first_name() == "timeouts" || self.resource.ignores(path) || is_unseen => {
                stored.clone()
            }
            _ if written.is_null()
                || (written.is_empty() && (is_block_run || written.as_str().is_some())) =>
            {
                match argument {
                    Some(argument) if !argument.is_filled_in && !argument.is_output && !stored.is_null() => {
                        let default = argument
                            .default
                            .clone()
                            .filter(|_| written.as_str().is_none())
                            .unwrap_or_default();
                        if compatible(stored, &default) || (default.is_null() && !says_something(stored)) {
                            stored.clone()
                        } else {
                            default
                        }
                    }
                    _ => stored.clone(),
                }
            }
            (Value::List(one), Value::Object(_)) if one.len() == 1 => self.block(path, &one[0], stored),
            (Value::Object(_), Value::List(_)) if !written.is_empty() => {
                self.list(path, std::slice::from_ref(written), stored.elements())
            }
            (Value::List(elements), _)
                if !elements.is_empty() && (says_something(written) || !stored.is_empty()) =>
            {
                self.list(path, elements, stored.elements())
            }
            (Value::Object(_), Value::Object(_))
                if argument.is_some_and(|argument| argument.nesting == Some(Shape::Single))
                    || self.table.is_none() && !is_map_of_strings(stored) =>
            {
                self.block(path, written, stored)
            }
            (Value::Object(_), _) => self.map(path, written, stored),
            _ if written.has_unknown()
                || compatible(stored, written)
                || !says_something(written) && stored.is_empty() =>
            {
                stored.clone()
            }
            _ if spelling(stored, written).is_some_and(|spelling| {
                spelling.is_exact
                    || stored.embedded_json().is_some()
                    || argument.is_some_and(|it| it.may_suppress)
            }) =>
            {
                stored.clone()
            }
            _ => written.clone(),
        }
    }

    fn map(&self, path: &AttrPath, written: &Value, stored: &Value) -> Value {
        // The provider adds keys of its own to a map that it computes.
        let keeps_others =
            self.table.and_then(|table| table.at(path)).is_some_and(|argument| argument.is_filled_in);
        let names: BTreeSet<&str> = written.members().chain(stored.members()).map(|(name, _)| name).collect();
        let member = |name: &str| {
            let [wanted, had] = [written, stored].map(|side| side.member(name).unwrap_or(&Value::Null));
            let stays = wanted.has_unknown()
                || compatible(had, wanted)
                || self.resource.ignores(&path.child(name))
                || (keeps_others && wanted.is_null());
            Some((name.to_owned(), if stays { had } else { wanted }.clone()))
                .filter(|(_, value)| !value.is_null())
        };
        Value::Object(names.into_iter().filter_map(member).collect())
    }

    /// In the order in which they are written.
    fn list(&self, path: &AttrPath, written: &[Value], stored: &[Value]) -> Value {
        if written.contains(&Value::Unknown) {
            return Value::List(stored.to_vec());
        }
        let mut seen = Set::default();
        let is_ordered = self.context.shape(self.address, path) == Some(Shape::List);
        let written: Vec<&Value> = written
            .iter()
            .filter(|element| is_ordered || element.has_unknown() || seen.insert(*element))
            .collect();
        let as_stored =
            |element: &&Value| stored.iter().find(|other| agrees(element, other)).unwrap_or(element).clone();
        let partners = pair(stored, &written.iter().map(as_stored).collect::<Vec<_>>());
        let element = |(index, (element, partner)): (usize, (&&Value, Option<usize>))| match partner {
            Some(at) if matches!(element, Value::Object(_)) => {
                self.block(&path.element(index), element, &stored[at])
            }
            Some(at) => self.value(&path.element(index), element, &stored[at]),
            None => (*element).clone(),
        };
        Value::List(written.iter().zip(partners).enumerate().map(element).collect())
    }

    /// Lays the provider's default tags under the resource's own, on both sides.
    fn add_provider_defaults(
        &self,
        evaluator: &Evaluator,
        before: &mut Value,
        after: &mut Value,
    ) -> Option<()> {
        let names = self.table?.provider_defaults?;
        let chosen = self.resource.provider.as_deref().unwrap_or(self.address.type_name().split('_').next()?);
        let mut providers = evaluator
            .config
            .root
            .providers
            .iter()
            .filter(|provider| chosen.split('.').next() == Some(&provider.block.name));
        // A module may be given any of several aliases.
        let provider = match self.address.module() {
            [] => providers.find(|provider| {
                provider.alias.as_deref() == chosen.split_once('.').map(|(_, alias)| alias)
            })?,
            _ => providers.next().filter(|_| providers.next().is_none())?,
        };
        let setting = names.setting.split('.').fold(AttrPath::default(), |path, name| path.child(name));
        let crate::model::config::Setting::Argument(argument) = provider.block.body.setting(&setting)? else {
            return None;
        };
        let defaults = evaluator.in_module(&[], &argument.value)?.known()?;
        let merged = before
            .member(names.merged)
            .filter(|merged| !merged.is_null() && !self.resource.ignores(&AttrPath::attr(names.merged)))?
            .clone();
        for (name, default) in defaults.members() {
            if after.member(names.argument).is_some_and(|own| own.member(name).is_some()) {
                continue;
            }
            for (side, value) in [(&mut *before, merged.member(name)), (&mut *after, Some(default))] {
                let (Value::Object(object), Some(value)) = (side, value) else { continue };
                let own = object.entry(names.argument.into()).or_default();
                *own = Value::Object(
                    own.members()
                        .chain([(name, value)])
                        .map(|(name, value)| (name.into(), value.clone()))
                        .collect(),
                );
            }
        }
        Some(())
    }
}

fn is_map_of_strings(value: &Value) -> bool {
    value.members().all(|(_, member)| member.as_str().is_some())
}

/// Whether anything in it is more than empty, `false` or `0`.
fn says_something(value: &Value) -> bool {
    value.any(&|part| !matches!(part, Value::List(_) | Value::Object(_) | Value::Unknown) && !part.is_zero())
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
