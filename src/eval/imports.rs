//! The instances that `import` blocks name, with their ids.

use super::Evaluator;
use super::scope::Scope;
use super::value::{Data, Evaluated, Member, ObjectKind};
use crate::model::address::{module_prefix, quote};
use crate::model::expr::{Expr, ExprKind};
use crate::model::{Address, Map};

impl Evaluator<'_> {
    /// `None` where no `import` block names the instance. The value is null for a block with no id.
    pub fn import_id(&self, address: &Address) -> Option<Evaluated> {
        self.caches.imports.get_or_init(|| self.query(|| self.imports())).get(address).cloned()
    }

    fn imports(&self) -> Map<Address, Evaluated> {
        let mut found = Map::default();
        for (path, module) in
            self.config.modules().into_iter().filter(|(_, module)| !module.imports.is_empty())
        {
            let Some(outer) = self.module_at(&path).map(Scope::in_module) else { continue };
            for import in &module.imports {
                let each = |(key, value)| {
                    Data::object(
                        ObjectKind::Object,
                        vec![Member::new("key", key), Member::new("value", value)],
                    )
                    .inherited()
                };
                let scopes = match &import.for_each {
                    Some(over) => self
                        .turns(&self.expr(&outer, over))
                        .unwrap_or_default()
                        .into_iter()
                        .map(|turn| outer.binding("each", each(turn)))
                        .collect(),
                    None => vec![outer.clone()],
                };
                for scope in scopes {
                    let target = self
                        .target(&scope, &import.to)
                        .and_then(|to| format!("{}{to}", module_prefix(&path)).parse().ok());
                    found.extend(target.map(|address| {
                        (address, import.id.as_ref().map_or_else(Self::null, |id| self.expr(&scope, id)))
                    }));
                }
            }
        }
        found
    }

    /// An address whose keys may be expressions.
    fn target(&self, scope: &Scope, to: &Expr) -> Option<String> {
        match &to.kind {
            ExprKind::Select { collection, key, rest } => {
                let key = match key.as_ref().map(|key| self.expr(scope, key)) {
                    Some(Evaluated { data: Data::Number(index), .. }) => format!("[{index}]"),
                    Some(key) => format!("[{}]", quote(key.as_str()?)),
                    None => String::new(),
                };
                let dot = if rest.is_empty() || rest.to_string().starts_with('[') { "" } else { "." };
                Some(format!("{}{key}{dot}{rest}", self.target(scope, collection)?))
            }
            _ => to.listed_paths().first().map(ToString::to_string),
        }
    }
}
