//! Blame for what the `provider` block supplies: a region, a project, default tags.

use std::collections::BTreeMap;

use super::Revisions;
use super::argument::unformatted;
use crate::eval::Evaluator;
use crate::model::config::{Argument, Body};
use crate::model::finding::{Blame, Side};
use crate::model::providers::Serving;
use crate::model::{Address, AttrPath};

/// Every argument of a body and of the blocks in it, by its names joined with dots.
fn settings(body: &Body) -> Vec<(String, &Argument)> {
    let nested = body.blocks.iter().flat_map(|block| {
        settings(&block.body).into_iter().map(|(name, argument)| (format!("{}.{name}", block.name), argument))
    });
    body.arguments.iter().map(|argument| (argument.name.clone(), argument)).chain(nested).collect()
}

impl Revisions<'_, '_> {
    /// For a path that the block leaves to the provider. The empty path stands for all that a data source reads.
    pub(super) fn of_provider(&self, address: &Address, path: &AttrPath) -> Blame {
        let defaults = self.context.any_table(address).and_then(|table| table.provider_defaults);
        let of_setting = |(name, blame): (String, Blame)| match defaults.filter(|it| it.setting == name) {
            Some(defaults) if defaults.merged == path.first_name() => blame,
            Some(_) => Blame::NotThisChange,
            None if name == path.first_name() => blame,
            None => Blame::Unknown(format!(
                "this change gives the provider another `{name}`, on which the value may depend"
            )),
        };
        Blame::all(self.changed_settings(address).into_iter().map(of_setting))
    }

    fn changed_settings(&self, address: &Address) -> Vec<(String, Blame)> {
        let [Some(head), Some(base)] = [self.head, self.earlier].map(|it| it.config.provider_of(address))
        else {
            return Vec::new();
        };
        let mut written: BTreeMap<String, [Option<&Argument>; 2]> = BTreeMap::new();
        for (side, serving) in [&head, &base].into_iter().enumerate() {
            for (name, argument) in serving.block.iter().flat_map(|block| settings(&block.body)) {
                written.entry(name).or_default()[side] = Some(argument);
            }
        }
        let judged =
            written.into_iter().map(|(name, it)| (name, self.of_setting(address, [&head, &base], it)));
        judged.filter(|(_, blame)| *blame != Blame::NotThisChange).collect()
    }

    fn of_setting(
        &self,
        address: &Address,
        [head, base]: [&Serving; 2],
        [now, then]: [Option<&Argument>; 2],
    ) -> Blame {
        let value = |evaluator: &Evaluator, serving: &Serving, argument: Option<&Argument>| {
            evaluator.in_module(serving.module, &argument?.value)
        };
        let values = value(self.head, head, now).zip(value(self.earlier, base, then));
        let text = |side, argument: Option<&Argument>| {
            Some(unformatted(self.changes.config(side), argument?.value.span.as_ref()?))
        };
        // A setting that does not resolve, as most credentials, counts as the same only where it is written alike.
        let is_written_alike = text(Side::Head, now) == text(Side::Base, then);
        match values {
            Some((now, then))
                if now.partial() == then.partial() && (now.gap().is_none() || is_written_alike) =>
            {
                Blame::NotThisChange
            }
            // Another block serves it now, and that block need not have changed.
            _ if head.name != base.name => {
                let way =
                    |side, serving: &Serving| serving.way.clone().into_iter().map(move |span| (side, span));
                self.guilty(way(Side::Head, head).chain(way(Side::Base, base)))
            }
            Some((now, then)) => self.of_values(address, [&now, &then], None, 0),
            None => {
                let written = [(Side::Head, now), (Side::Base, then)].into_iter();
                self.guilty(written.filter_map(|(side, argument)| Some((side, argument?.span()?))))
            }
        }
    }
}
