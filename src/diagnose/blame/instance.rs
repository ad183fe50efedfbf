//! Blame for what no argument's value explains: an instance that is gone, a trigger, a deferred read.

use super::Revisions;
use crate::model::address::{ModuleStep, module_prefix};
use crate::model::config::{Argument, Block, Configuration, Meta};
use crate::model::files::Span;
use crate::model::finding::{Blame, Side};
use crate::model::{Address, AttrPath, Key};

/// One module call, or the resource, on the way to an instance.
struct Level<'a> {
    module: &'a [ModuleStep],
    /// As a reference spells it.
    block: String,
    key: Option<&'a Key>,
}

fn levels(address: &Address) -> impl Iterator<Item = Level<'_>> {
    let module = address.module();
    let calls = module.iter().enumerate().map(|(depth, step)| Level {
        module: &module[..depth],
        block: format!("module.{}", step.name),
        key: step.key.as_ref(),
    });
    calls.chain([Level { module, block: address.local_name().into(), key: address.key() }])
}

impl Level<'_> {
    fn declaration<'c>(&self, config: &'c Configuration) -> Option<(&'c Block, &'c Meta)> {
        let module = config.module(self.module)?;
        let call =
            || module.calls.get(self.block.strip_prefix("module.")?).map(|call| (&call.block, &call.meta));
        module.resources.get(&self.block).map(|resource| (&resource.block, &resource.meta)).or_else(call)
    }
}

impl Revisions<'_, '_> {
    /// The header of the outermost block on the way to `address` that the base lacks.
    pub(super) fn new_header(&self, address: &Address) -> Option<Span> {
        levels(address)
            .find(|level| level.declaration(self.earlier.config).is_none())?
            .declaration(self.head.config)?
            .0
            .header
            .clone()
    }

    /// For an instance that the head does not ask for. `to` is its new address, where it has one.
    pub(super) fn of_instance(&self, address: &Address, to: Option<&Address>) -> Blame {
        let mut lost_at = None;
        for level in levels(address) {
            let [head, base] = [self.head, self.earlier]
                .map(|evaluator| evaluator.has_instance(level.module, &level.block, level.key));
            match (head, base) {
                (_, Ok(false)) => {
                    return Blame::all([self.of_calls(level.module), self.of_lost_moves(address)]);
                }
                (Ok(false), Ok(true)) => lost_at = lost_at.or(Some(level)),
                (Err(why), _) | (_, Err(why)) if lost_at.is_none() => {
                    return Blame::all([
                        self.of_calls(level.module),
                        Blame::Unknown(format!(
                            "the instances of {} are not known: {}",
                            level.block, why.reason
                        )),
                    ]);
                }
                _ => {}
            }
        }
        let Some(level) = lost_at else {
            return Blame::Unknown(
                "the folder still declares it, so it may not be the one that was planned".into(),
            );
        };
        let (head, base) = (level.declaration(self.head.config), level.declaration(self.earlier.config));
        if head.is_none() {
            let source = self
                .head
                .config
                .call(level.module)
                .into_iter()
                .flat_map(|call| &call.choice)
                .filter_map(Argument::span);
            let new = to
                .and_then(|to| self.new_header(to))
                .into_iter()
                .chain(source)
                .map(|span| (Side::Head, span));
            return self.guilty(
                new.chain(base.and_then(|(block, _)| block.header.clone()).map(|span| (Side::Base, span))),
            );
        }
        let key = if let Some(Key::Name(name)) = level.key { Some(name.as_str()) } else { None };
        let written = |side, found: Option<(&Block, &Meta)>| Some((side, found?.1.repetition()?.span()?));
        match [self.head, self.earlier].map(|evaluator| evaluator.repetition(level.module, &level.block)) {
            [Some(now), Some(then)]
                if let found @ Blame::ThisChange(_) = self.of_values(address, [&now, &then], key, 0) =>
            {
                found
            }
            _ => self.guilty(written(Side::Head, head).into_iter().chain(written(Side::Base, base))),
        }
    }

    /// Neither revision declares it, but the base may have had a block that kept it.
    fn of_lost_moves(&self, address: &Address) -> Blame {
        let of_module = |level: Level| {
            let [head, base] =
                [self.head.config, self.earlier.config].map(|config| config.module(level.module));
            let own: AttrPath = address.as_str().strip_prefix(&module_prefix(level.module))?.parse().ok()?;
            let kept: Vec<_> =
                head.iter().flat_map(|module| &module.moved).map(|moved| (&moved.from, &moved.to)).collect();
            let lost = base?
                .moved
                .iter()
                .find(|moved| own.starts_with(&moved.from) && !kept.contains(&(&moved.from, &moved.to)));
            let removals = |module: Option<&crate::model::config::Module>| {
                module.iter().flat_map(|it| &it.removed).any(|removed| own.starts_with(&removed.from))
            };
            match lost {
                Some(moved) => Some(self.guilty(moved.span.clone().map(|span| (Side::Base, span)))),
                None => (removals(base) || removals(head)).then(|| {
                    Blame::Unknown("a removed block names it, which this change may have edited".into())
                }),
            }
        };
        Blame::all(levels(address).filter_map(of_module))
    }

    /// The entries of a list of references that the base lacks.
    fn of_new_entries(&self, [head, base]: [Option<&Argument>; 2]) -> Blame {
        let known = base.map(|list| list.value.listed_paths()).unwrap_or_default();
        let entries = head.into_iter().flat_map(|list| list.value.parts());
        let new: Vec<_> = entries
            .filter(|entry| !entry.listed_paths().iter().all(|path| known.contains(path)))
            .filter_map(|entry| entry.span.clone())
            .collect();
        if new.is_empty() {
            Blame::NotThisChange
        } else {
            self.guilty(new.into_iter().map(|span| (Side::Head, span)))
        }
    }

    pub(super) fn of_trigger(&self, address: &Address) -> Blame {
        self.of_new_entries(
            [self.head.config, self.earlier.config]
                .map(|config| config.resource(address)?.lifecycle_argument("replace_triggered_by")),
        )
    }

    /// `of_value` is the blame for the argument that reads the data source.
    pub(super) fn of_deferral(&self, source: &Address, of_value: Blame) -> Blame {
        let lists = levels(source).map(|level| {
            self.of_new_entries(
                [self.head.config, self.earlier.config]
                    .map(|config| level.declaration(config)?.1.depends_on.as_ref()),
            )
        });
        match Blame::all(lists.chain([of_value])) {
            Blame::NotThisChange => {
                Blame::Unknown("the read waits for a pending change, which may be one of this change".into())
            }
            found => found,
        }
    }
}
