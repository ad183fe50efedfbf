//! Arguments that keep a configuration from planning, as `-generate-config-out` writes them: two that
//! conflict, a zero that is out of range, a block of nulls, an output.

use std::collections::BTreeMap;
use std::path::Path;

use crate::diagnose::Context;
use crate::model::address::module_prefix;
use crate::model::config::{Argument, Block, Configuration};
use crate::model::expr::ExprKind;
use crate::model::files::Span;
use crate::model::transcript::Diagnostic;
use crate::model::{Address, AttrPath, Cause, Confidence, Evidence, Finding, Remedy, RemedyKind, Value};
use crate::support::english::listed;

const CONFLICTS: [&str; 4] =
    ["conflicts with", "only one of", "cannot be specified when", "one and only one of"];
const READ_ONLY: [&str; 3] = ["unconfigurable attribute", "read-only attribute", "invalid or unknown key"];

/// An argument or a nested block that has a value written out.
struct Setting<'c> {
    path: AttrPath,
    name_span: Option<&'c Span>,
    span: Span,
    is_block: bool,
    /// A zero, or a block of nothing but nulls.
    is_blank: bool,
}

/// What the errors about one resource ask for.
struct Repair<'c> {
    error: &'c Diagnostic,
    dropped: Vec<Setting<'c>>,
    /// Each argument with the empty strings in it.
    nulled: Vec<(&'c Argument, Vec<Span>)>,
}

pub fn find(context: &Context) -> Vec<Finding> {
    let Some(config) = context.workspace.sources.as_deref() else { return Vec::new() };
    let mut found: BTreeMap<Address, Repair> = BTreeMap::new();
    for error in
        context.workspace.transcripts().flat_map(|run| &run.diagnostics).filter(|error| error.is_error)
    {
        let Some((address, block)) = resource_of(config, error) else { continue };
        let nulled = to_null(config, block, error);
        let dropped =
            if nulled.is_empty() { to_drop(context, config, &address, block, error) } else { Vec::new() };
        if !dropped.is_empty() || !nulled.is_empty() {
            let repair =
                found.entry(address).or_insert(Repair { error, dropped: Vec::new(), nulled: Vec::new() });
            repair.dropped.extend(dropped);
            repair.nulled.extend(nulled);
        }
    }
    found.into_iter().map(|(address, repair)| finding(&address, repair)).collect()
}

fn finding(address: &Address, Repair { error, mut dropped, mut nulled }: Repair) -> Finding {
    dropped.sort_by_key(|setting| setting.span.range.start);
    // What lies inside a block goes with it.
    dropped.dedup_by(|next, kept| kept.span.contains(&next.span));
    nulled.retain(|(argument, _)| {
        dropped.iter().all(|setting| setting.name_span != argument.name_span.as_ref())
    });
    nulled.sort_by_key(|(argument, _)| &argument.name);
    nulled.dedup_by_key(|(argument, _)| &argument.name);
    let taken = listed(dropped.iter().map(|setting| setting.path.last_name()));
    let emptied =
        format!("the empty strings in {}", listed(nulled.iter().map(|(argument, _)| &argument.name)));
    let (refused, advice) = match (dropped.is_empty(), nulled.is_empty()) {
        (_, true) => (taken.clone(), format!("take {taken} out")),
        (true, _) => (emptied.clone(), format!("write null for {emptied}")),
        _ => (format!("{taken}, and {emptied}"), format!("take {taken} out, and write null for {emptied}")),
    };
    let places = dropped.iter().map(|setting| setting.name_span);
    let first = places.chain(nulled.iter().map(|(argument, _)| argument.name_span.as_ref())).flatten().next();
    let kind = RemedyKind::Repair {
        dropped: dropped.iter().map(|setting| setting.span.clone()).collect(),
        nulled: nulled.iter().flat_map(|(_, spans)| spans).cloned().collect(),
    };
    Finding {
        confidence: Confidence::Certain,
        headline: Some("does not plan as it is written".into()),
        span: first.cloned(),
        label: Some("the provider refuses this".into()),
        evidence: vec![Evidence::new(error.place, &error.summary)],
        remedies: vec![Remedy::new(kind, format!("{advice}: `tfsleuth fix --adopt` does that"))],
        ..Finding::new(
            Some(address),
            Cause::ConfigChange,
            format!("the provider refuses {refused}, as it often does in generated configuration"),
        )
    }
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

/// Those of a block and of the blocks inside it.
fn settings_in<'c>(block: &'c Block, path: &AttrPath) -> Vec<Setting<'c>> {
    let argument = |argument: &'c Argument| {
        Some(Setting {
            path: path.child(&argument.name),
            name_span: argument.name_span.as_ref(),
            span: argument.span()?,
            is_block: false,
            is_blank: argument.value.constant().filter(|value| !value.is_null())?.is_zero(),
        })
    };
    let mut found: Vec<Setting> = block.body.arguments.iter().filter_map(argument).collect();
    for inner in &block.body.blocks {
        let path = path.child(&inner.name);
        let is_null = |argument: &Argument| argument.value.constant().is_some_and(|value| value.is_null());
        let is_blank = inner.body.blocks.is_empty() && inner.body.arguments.iter().all(is_null);
        found.extend(settings_in(inner, &path));
        let name_span = inner.header.as_ref();
        found.extend(inner.span.clone().filter(|_| inner.dynamic.is_none()).map(|span| Setting {
            path,
            name_span,
            span,
            is_block: true,
            is_blank,
        }));
    }
    found
}

/// In `route = [{ ipv6_cidr_block = "", ... }]` every member must be there, so a refused `""` becomes null.
fn to_null<'c>(
    config: &Configuration,
    block: &'c Block,
    error: &Diagnostic,
) -> Vec<(&'c Argument, Vec<Span>)> {
    let line = |span: &Span| config.files[span.file].lines_of(&span.range).0;
    // The error names no argument, so its line decides. While it generates, Terraform counts from the block's header.
    let is_meant = |argument: &&Argument| {
        let places = argument.span().zip(block.header.as_ref()).zip(error.excerpt.as_ref());
        places.is_some_and(|((span, header), excerpt)| {
            is_at(config, &span, error)
                || (excerpt.code.is_empty() && line(header) + excerpt.line == line(&span))
        })
    };
    let empty_strings = |argument: &'c Argument| {
        let ExprKind::List(elements) = &argument.value.kind else { return None };
        let members = elements.iter().flat_map(|element| match &element.kind {
            ExprKind::Object(members) => &members[..],
            _ => &[],
        });
        let empty = members.filter(|(_, value)| value.constant() == Some(Value::string("")));
        let spans: Vec<Span> = empty.filter_map(|(_, value)| value.span.clone()).collect();
        (!spans.is_empty()).then_some((argument, spans))
    };
    block
        .body
        .arguments
        .iter()
        .filter(|_| error.summary.starts_with("\"\" "))
        .filter(is_meant)
        .filter_map(empty_strings)
        .collect()
}

/// The errors of a plan that generates its configuration count lines in each block, so the names in their words decide.
fn to_drop<'c>(
    context: &Context,
    config: &Configuration,
    address: &Address,
    block: &'c Block,
    error: &Diagnostic,
) -> Vec<Setting<'c>> {
    let text = format!("{} {}", error.summary, error.detail).to_lowercase();
    let words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    let is_conflict = CONFLICTS.iter().any(|sign| text.contains(sign));
    let mut named = settings_in(block, &AttrPath::default());
    // In `disk.0.size`, the block is named only on the way to its argument.
    let is_named = |setting: &Setting| {
        let name = setting.path.last_name();
        let is_on_the_way = || text.contains(&format!("{name}.0."));
        words.contains(&name)
            && (!setting.is_block || if is_on_the_way() { setting.is_blank } else { is_conflict })
    };
    let has_name = named.iter().any(is_named);
    named.retain(|it| if has_name { is_named(it) } else { !it.is_block && is_at(config, &it.span, error) });
    let is_idle = |setting: &Setting| {
        (setting.is_blank && !context.is_required(address, &setting.path))
            || context.is_read_only(address, &setting.path)
            || READ_ONLY.iter().any(|sign| text.contains(sign))
    };
    if !is_conflict || named.iter().any(is_idle) {
        return named.into_iter().filter(is_idle).collect();
    }
    // Each of two gets an error of its own. Both describe one thing, so the simpler stays: an
    // argument before a block, and then the one with the shorter name.
    let rank = |it: &Setting| (it.is_block, it.path.last_name().len(), it.path.last_name().to_owned());
    let kept = named.iter().map(rank).min();
    named.retain(|setting| Some(rank(setting)) != kept);
    named
}
