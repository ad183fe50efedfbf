//! Blame where two revisions give different values, and no expression on the way has changed.

use super::Revisions;
use super::argument::unformatted;
use crate::eval::provenance::{LinkKind, Provenance};
use crate::model::address::ModuleStep;
use crate::model::config::{Argument, Module, Variable};
use crate::model::files::Span;
use crate::model::finding::{Blame, Side};
use crate::model::{Address, Set};

/// The parts of a declaration that decide what a given value becomes.
fn conversion(variable: &Variable) -> impl Iterator<Item = &Span> {
    variable.constraint.iter().filter_map(|it| it.span.as_ref()).chain(&variable.nullable)
}

impl Revisions<'_, '_> {
    /// The calls that now name another folder, and the variables that now convert their value another way.
    pub(super) fn of_declarations(&self, address: &Address, way: &Provenance) -> Blame {
        let files: Set<_> = way.links.iter().filter_map(|link| Some(link.span.as_ref()?.file)).collect();
        let mut spans = self.other_sources(address.module());
        for (calls, module) in self.head.config.modules() {
            if module.files.iter().any(|file| files.contains(file)) {
                spans.extend(self.other_sources(&calls));
                spans.extend(self.other_conversions(&calls, module, way));
            }
        }
        spans.sort_by_key(|(side, _)| *side == Side::Base);
        self.guilty(spans)
    }

    fn other_sources(&self, calls: &[ModuleStep]) -> Vec<(Side, Span)> {
        let changed = (1..=calls.len()).filter_map(|length| {
            let [head, base] = [self.head.config, self.earlier.config].map(|it| it.call(&calls[..length]));
            head.filter(|head| base.is_some_and(|base| base.source != head.source))
        });
        changed
            .flat_map(|call| &call.choice)
            .filter_map(Argument::span)
            .map(|span| (Side::Head, span))
            .collect()
    }

    fn other_conversions(
        &self,
        calls: &[ModuleStep],
        module: &Module,
        way: &Provenance,
    ) -> Vec<(Side, Span)> {
        let names = way.links.iter().filter_map(|link| match &link.kind {
            LinkKind::Named { name, .. } => name.strip_prefix("var."),
            _ => None,
        });
        let earlier = self.earlier.config.module(calls);
        let declared = names.filter_map(|name| module.variables.get(name).zip(earlier?.variables.get(name)));
        let mut spans = Vec::new();
        for (now, then) in declared {
            let words = |side, variable| {
                conversion(variable)
                    .map(|span| unformatted(self.changes.config(side), span))
                    .collect::<String>()
            };
            if words(Side::Head, now) != words(Side::Base, then) {
                spans.extend(conversion(now).map(|span| (Side::Head, span.clone())));
                spans.extend(conversion(then).map(|span| (Side::Base, span.clone())));
            }
        }
        spans
    }
}
