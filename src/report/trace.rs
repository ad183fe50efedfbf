//! What `trace` prints: each argument's value, and where that is written.

use serde::Serialize;

use super::locate::source_of;
use super::{FORMAT_VERSION, Masked, Source};
use crate::eval::provenance::{LinkKind, Provenance};
use crate::eval::{Evaluated, Evaluator, Gap};
use crate::model::config::Configuration;
use crate::model::files::Span;
use crate::model::{Address, AttrPath, Set};
use crate::redact::Redactor;

/// Lines of one value's tree.
const MOST_BRANCHES: usize = 40;

#[derive(Serialize)]
pub struct Trace {
    format_version: u32,
    pub values: Vec<TracedValue>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<Masked>,
}

#[derive(Serialize)]
pub struct TracedValue {
    pub address: Masked,
    pub path: Masked,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<serde_json::Value>,
    /// Why there is no value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Masked>,
    sources: Vec<Source>,
    /// The value as HCL, and its tree, for the text.
    #[serde(skip)]
    pub shown: Masked,
    #[serde(skip)]
    pub branches: Vec<Branch>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Known,
    Unknown,
    Sensitive,
    Unresolved,
}

/// One step from a value towards where it is written.
pub struct Branch {
    pub depth: usize,
    pub words: Masked,
    pub place: Option<Source>,
}

impl Trace {
    pub fn new(values: Vec<TracedValue>, notices: Vec<Masked>) -> Self {
        Self { format_version: FORMAT_VERSION, values, notices }
    }
}

pub struct Tracer<'t> {
    pub evaluator: &'t Evaluator<'t>,
    pub redactor: &'t Redactor,
    pub draws_trees: bool,
}

impl Tracer<'_> {
    pub fn value(&self, address: &Address, path: &AttrPath, value: &Evaluated) -> TracedValue {
        let (redactor, plain) = (self.redactor, value.partial());
        let json = (!value.is_secret()).then(|| redactor.json(address, path, &plain)).flatten();
        let status = match value.gap().map(|why| why.gap) {
            Some(Gap::Unknown) => Status::Unknown,
            Some(Gap::Withheld) => Status::Sensitive,
            Some(_) => Status::Unresolved,
            None if json.is_none() => Status::Sensitive,
            None => Status::Known,
        };
        let provenance = self.evaluator.provenance(value);
        let mut seen = Set::default();
        let sources = provenance
            .constants()
            .map(|span| self.source(span))
            .filter(|source| seen.insert(source.clone()))
            .collect();
        let is_shown = self.draws_trees && json.is_some() && !matches!(plain, crate::model::Value::Unknown);
        TracedValue {
            address: redactor.address(address),
            path: redactor.path(Some(address), path),
            status,
            reason: value.gap().map(|why| redactor.text(&why.reason)),
            sources,
            shown: if is_shown {
                redactor.views(Some(address), path, &[&plain]).remove(0)
            } else {
                Masked::default()
            },
            branches: if self.draws_trees {
                self.branches(&provenance, status == Status::Unknown, json.is_some())
            } else {
                Vec::new()
            },
            value: json.filter(|_| status == Status::Known),
        }
    }

    fn source(&self, span: &Span) -> Source {
        source_of(self.evaluator.config, span, self.redactor)
    }

    /// Of a value that is known only after apply, only the ways to what is unknown.
    fn branches(&self, provenance: &Provenance, only_unknown: bool, shows_constants: bool) -> Vec<Branch> {
        let mut children = vec![Vec::new(); provenance.links.len() + 1];
        // From the last link back, so that a step is kept only where it leads to something.
        for (position, link) in provenance
            .links
            .iter()
            .enumerate()
            .rev()
            .filter(|(_, link)| !link.way.is_key && (!only_unknown || link.way.is_in_gap))
        {
            let is_step = matches!(
                link.kind,
                LinkKind::Named { .. } | LinkKind::Expression | LinkKind::Collection { is_empty: false }
            ) || (matches!(link.kind, LinkKind::Call { .. }) && !link.way.is_in_gap);
            if !is_step || !children[position + 1].is_empty() {
                children[link.way.parent.map_or(0, |parent| parent + 1)].insert(0, position);
            }
        }
        let mut told = Set::default();
        let (mut branches, mut pending): (Vec<Branch>, Vec<(usize, usize, bool)>) =
            (Vec::new(), children[0].iter().rev().map(|&link| (link, 0, false)).collect());
        while let Some((position, depth, is_choosing)) = pending.pop() {
            let link = &provenance.links[position];
            let words = words(
                self.evaluator.config,
                &link.kind,
                link.span.as_ref(),
                shows_constants && !link.way.is_secret,
            );
            // The argument itself heads the tree already, and each constant stands once.
            let is_repeat =
                children[position + 1].is_empty() && link.span.is_some() && !told.insert(link.span.clone());
            let words = words.filter(|_| {
                !is_repeat && (link.way.parent.is_some() || !matches!(link.kind, LinkKind::Named { .. }))
            });
            let is_told = words.is_some();
            if let Some(words) = words {
                let lead = if link.way.chooses && !is_choosing { "chosen by " } else { "" };
                branches.push(Branch {
                    depth,
                    words: self.redactor.text(&format!("{lead}{words}")),
                    place: link.span.as_ref().map(|span| self.source(span)),
                });
            }
            if branches.len() == MOST_BRANCHES && !pending.is_empty() {
                branches.push(Branch {
                    depth: 0,
                    words: Masked::fixed(
                        "… and more: --path narrows it, and --format json lists every source",
                    ),
                    place: None,
                });
                break;
            }
            let is_choosing = if is_told { link.way.chooses } else { is_choosing };
            pending.extend(
                children[position + 1]
                    .iter()
                    .rev()
                    .map(|&child| (child, depth + usize::from(is_told), is_choosing)),
            );
        }
        branches
    }
}

fn words(
    config: &Configuration,
    kind: &LinkKind,
    span: Option<&Span>,
    shows_constants: bool,
) -> Option<String> {
    const LONGEST_CONSTANT: usize = 60;
    Some(match kind {
        LinkKind::Constant | LinkKind::Collection { is_empty: true } => {
            match span.map(|span| config.source(span)) {
                Some(text) if shows_constants && text.len() <= LONGEST_CONSTANT && !text.contains('\n') => {
                    text.into()
                }
                _ => "a constant".into(),
            }
        }
        LinkKind::Collection { .. } | LinkKind::Expression => return None,
        LinkKind::Named { name, .. } => name.clone(),
        LinkKind::Call { name } => format!("{name}()"),
        LinkKind::Absent { name } => format!("`{name}` being left out"),
        LinkKind::Given(how) => format!("a value from {how}"),
        LinkKind::Read(read) if read.attribute.is_empty() => read.address.to_string(),
        LinkKind::Read(read) => format!("{}.{}", read.address, read.attribute),
        LinkKind::DeadEnd(why) => why.reason.to_string(),
    })
}
