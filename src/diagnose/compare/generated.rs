//! Arguments that keep a configuration from planning, as `-generate-config-out` writes them: two that
//! conflict, a zero that is out of range, an output.

use std::collections::BTreeMap;
use std::path::Path;

use crate::diagnose::Context;
use crate::model::address::module_prefix;
use crate::model::config::{Argument, Block, Configuration};
use crate::model::files::Span;
use crate::model::transcript::Diagnostic;
use crate::model::{Address, AttrPath, Cause, Confidence, Evidence, Finding, Remedy, RemedyKind, Value};
use crate::support::english::listed;

const CONFLICTS: [&str; 4] =
    ["conflicts with", "only one of", "cannot be specified when", "one and only one of"];
const READ_ONLY: [&str; 3] = ["unconfigurable attribute", "read-only attribute", "invalid or unknown key"];

pub fn find(context: &Context) -> Vec<Finding> {
    let Some(config) = context.workspace.sources.as_deref() else { return Vec::new() };
    let mut found: BTreeMap<Address, (Vec<&Argument>, &Diagnostic)> = BTreeMap::new();
    for error in
        context.workspace.transcripts().flat_map(|run| &run.diagnostics).filter(|error| error.is_error)
    {
        let Some((address, block)) = resource_of(config, error) else { continue };
        let arguments = to_drop(context, &address, block, error);
        if !arguments.is_empty() {
            found.entry(address).or_insert((Vec::new(), error)).0.extend(arguments);
        }
    }
    let finding = |(address, (mut arguments, error)): (Address, (Vec<&Argument>, &Diagnostic))| {
        arguments.sort_by_key(|argument| argument.name_span.as_ref().map(|span| span.range.start));
        arguments.dedup_by_key(|argument| argument.name_span.clone());
        let names = listed(arguments.iter().map(|argument| &argument.name));
        let spans: Vec<Span> = arguments.iter().filter_map(|argument| argument.span()).collect();
        Finding {
            confidence: Confidence::Certain,
            headline: Some("does not plan as it is written".into()),
            span: arguments[0].name_span.clone(),
            label: Some("the provider refuses this".into()),
            evidence: vec![Evidence::new(error.place, &error.summary)],
            remedies: vec![Remedy::new(
                RemedyKind::DropArguments(spans),
                format!("take {names} out: `tfsleuth fix --adopt` does that"),
            )],
            ..Finding::new(
                Some(&address),
                Cause::ConfigChange,
                format!("the provider refuses {names}, as it often does in generated configuration"),
            )
        }
    };
    found.into_iter().map(finding).collect()
}

fn resource_of<'c>(config: &'c Configuration, error: &Diagnostic) -> Option<(Address, &'c Block)> {
    let named =
        error.address.as_ref().and_then(|address| Some((address.clone(), &config.resource(address)?.block)));
    named.or_else(|| {
        let mut resources = config.modules().into_iter().flat_map(|(path, module)| {
            module.resources.iter().map(move |(name, it)| (module_prefix(&path) + name, &it.block))
        });
        let (address, block) = resources
            .find(|(_, block)| block.span.as_ref().is_some_and(|span| is_at(config, span, error)))?;
        Some((address.parse().ok()?, block))
    })
}

fn is_at(config: &Configuration, span: &Span, error: &Diagnostic) -> bool {
    let file = &config.files[span.file];
    let (first, last) = file.lines_of(&span.range);
    error.excerpt.as_ref().is_some_and(|excerpt| {
        file.path.ends_with(Path::new(&excerpt.file)) && (first..=last).contains(&excerpt.line)
    })
}

/// Every argument of a block and of those inside it, with its path.
fn arguments_in<'c>(block: &'c Block, path: &AttrPath) -> Vec<(AttrPath, &'c Argument)> {
    let own = block.body.arguments.iter().map(|argument| (path.child(&argument.name), argument));
    own.chain(block.body.blocks.iter().flat_map(|inner| arguments_in(inner, &path.child(&inner.name))))
        .collect()
}

/// The errors of a plan that generates its configuration count lines in each block, so the names in their words decide.
fn to_drop<'c>(
    context: &Context,
    address: &Address,
    block: &'c Block,
    error: &Diagnostic,
) -> Vec<&'c Argument> {
    let text = format!("{} {}", error.summary, error.detail).to_lowercase();
    let words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    let mut named = arguments_in(block, &AttrPath::default());
    named.retain(|(_, argument)| argument.value.constant().is_some_and(|value| !value.is_null()));
    let is_on_line = |argument: &Argument| {
        context
            .workspace
            .sources
            .as_deref()
            .zip(argument.span())
            .is_some_and(|(config, span)| is_at(config, &span, error))
    };
    let has_name = named.iter().any(|(_, argument)| words.contains(&argument.name.as_str()));
    named.retain(
        |(_, argument)| if has_name { words.contains(&argument.name.as_str()) } else { is_on_line(argument) },
    );
    let is_idle = |(path, argument): &&(AttrPath, &Argument)| {
        let is_zero = argument.value.constant().as_ref().is_some_and(Value::is_zero)
            && !context.is_required(address, path);
        is_zero || context.is_read_only(address, path) || READ_ONLY.iter().any(|sign| text.contains(sign))
    };
    let idle: Vec<&Argument> = named.iter().filter(is_idle).map(|(_, argument)| *argument).collect();
    if !idle.is_empty() || !CONFLICTS.iter().any(|sign| text.contains(sign)) {
        return idle;
    }
    // Each of two gets an error of its own. Both describe one thing, so the one with the shorter name stays.
    named.sort_by_key(|(_, argument)| (argument.name.len(), &argument.name));
    named.into_iter().skip(1).map(|(_, argument)| argument).collect()
}
