//! Finds the pack's quirk that accounts for a difference.

use super::{Context, stored};
use crate::compare::is_same_policy;
use crate::knowledge::quirks::{Quirk, is_among};
use crate::model::{Address, AttrPath, Value};

impl<'w> Context<'w> {
    /// The quirk by which the object has one thing at `path` and is asked for another, and the
    /// start of `path` that it is about. `sides` gives both values at such a start.
    pub fn quirk<'v>(
        &self,
        address: &Address,
        path: &AttrPath,
        sides: impl Fn(&AttrPath) -> [&'v Value; 2],
    ) -> Option<(&'w Quirk, AttrPath)> {
        let packs = self.knowledge.packs_for_type(address.type_name(), self.workspace.provider(address));
        packs.into_iter().flat_map(|pack| &pack.quirks).find_map(|quirk| {
            // The version takes a search to find, so it is asked for last.
            let listed = quirk.listed(address.type_name(), path, None)?;
            let [real, asked] = sides(&listed);
            let fits = is_among(&quirk.state, real)
                && is_among(&quirk.plan, asked)
                && (!quirk.same_policy || is_same_policy(real, asked))
                && quirk.when.iter().all(|(other, values)| self.has_one_of(address, other, values));
            fits.then(|| quirk.listed(address.type_name(), path, self.workspace.provider_version(address)))?
                .map(|listed| (quirk, listed))
        })
    }

    /// Plan text hides an argument that does not change, and then the configuration has it.
    fn has_one_of(&self, address: &Address, path: &str, values: &[String]) -> bool {
        let Ok(path) = path.parse() else { return false };
        let stored = stored::of(self.workspace, address);
        match stored.and_then(|stored| stored.attributes.value().get(&path)) {
            Some(value) => is_among(values, value),
            None => {
                self.evaluators.argument(address, &path).is_some_and(|it| is_among(values, &it.partial()))
            }
        }
    }
}
