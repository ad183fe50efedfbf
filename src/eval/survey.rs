//! Every value that a configuration hands to a provider, for seeing all that an edit changes.

use super::{Evaluated, Evaluator};
use crate::model::Address;
use crate::model::address::module_prefix;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reader {
    Instance(Address),
    /// A provider block, or something whose instances or contents are not known, in words.
    Other(String),
}

impl Evaluator<'_> {
    /// By who reads it and under which name, in an order that depends only on those.
    pub fn survey(&self) -> Vec<(Reader, String, Evaluated)> {
        let declared = self.declared();
        let unexpanded = declared.unexpanded.iter().filter_map(|(block, _)| block.parse::<Address>().ok());
        let mut values = Vec::new();
        for address in declared.instances.iter().cloned().chain(unexpanded) {
            let reader = Reader::Instance(address.clone());
            values.push((reader.clone(), String::new(), Self::null()));
            values.extend(
                self.settings(&address)
                    .into_iter()
                    .map(|(name, value)| (reader.clone(), name.to_owned(), value)),
            );
        }
        for (path, module) in self.config.modules() {
            let is_unexpanded = |name: &str| {
                declared.unexpanded.iter().any(|(block, _)| block.ends_with(&format!("module.{name}")))
            };
            let calls =
                module.calls.iter().filter(|(name, call)| call.module.is_none() || is_unexpanded(name));
            let calls = calls.map(|(name, call)| {
                (format!("{}module.{name}", module_prefix(&path)), &call.block, call.meta.repetition())
            });
            let providers = module
                .providers
                .iter()
                .map(|provider| (format!("the provider {}", provider.block.name), &provider.block, None));
            for (number, (name, block, repetition)) in calls.chain(providers).enumerate() {
                let arguments = block
                    .body
                    .arguments
                    .iter()
                    .chain(repetition)
                    .map(|argument| (argument.name.clone(), &argument.value));
                let nested = block
                    .body
                    .blocks
                    .iter()
                    .flat_map(|inner| inner.expressions())
                    .enumerate()
                    .map(|(at, expr)| (at.to_string(), expr));
                for (argument, expr) in arguments.chain(nested) {
                    let reader = Reader::Other(name.clone());
                    values.extend(self.in_module(&path, expr).map(|value| {
                        (reader, format!("{}{number}.{argument}", module_prefix(&path)), value)
                    }));
                }
            }
        }
        values
    }
}
