//! Which `provider` block serves a resource.

use super::Address;
use super::address::ModuleStep;
use super::config::{Block, Configuration};
use super::expr::{Expr, ExprKind};
use super::files::Span;

pub struct Serving<'c> {
    /// The module that holds the block.
    pub module: &'c [ModuleStep],
    /// `NAME[.ALIAS]`, as that module calls it.
    pub name: String,
    /// `None` where the provider is used with no block.
    pub block: Option<&'c Block>,
    /// The `provider` argument and the entries of `providers` that lead to it.
    pub way: Vec<Span>,
}

/// `NAME[.ALIAS]`.
pub fn provider_name(expr: &Expr) -> Option<String> {
    Some(expr.listed_paths().first()?.prefix(2).to_string())
}

impl Configuration {
    /// `None` where the resource is not declared.
    pub fn provider_of<'c>(&'c self, address: &'c Address) -> Option<Serving<'c>> {
        let resource = self.resource(address)?;
        let mut name = resource.provider.as_deref().unwrap_or(address.implied_provider()).to_owned();
        let mut way = Vec::from_iter(resource.meta.providers.as_ref().and_then(|written| written.span()));
        let mut module = address.module();
        loop {
            let (local, alias) =
                name.split_once('.').map_or((&*name, None), |(local, alias)| (local, Some(alias)));
            let mut providers = self.module(module)?.providers.iter();
            let own = providers.find(|it| it.block.name == local && it.alias.as_deref() == alias);
            // An empty block in a called module only stands for one that the caller passes.
            let block = own
                .map(|it| &it.block)
                .filter(|it| !it.body.arguments.is_empty() || !it.body.blocks.is_empty());
            let (Some((_, caller)), None) = (module.split_last(), block) else {
                return Some(Serving { module, name, block, way });
            };
            if let Some(ExprKind::Object(passed)) =
                self.call(module)?.meta.providers.as_ref().map(|it| &it.value.kind)
                && let Some((_, given)) =
                    passed.iter().find(|(key, _)| provider_name(key).as_ref() == Some(&name))
            {
                name = provider_name(given)?;
                way.extend(given.span.clone());
            }
            module = caller;
        }
    }
}
