//! The flags and waivers that would approve what fails.

use std::collections::BTreeMap;

use super::approvals::also_approves;
use super::chains::Chains;
use crate::model::{Address, Cause, Finding, Set};
use crate::redact::{MASK, Masked, Redactor};
use crate::support::shell::command_line;

pub struct Suggestions<'r> {
    redactor: &'r Redactor,
    pub flags: Vec<Masked>,
    pub waivers: Vec<Masked>,
    /// For each flag that reaches objects with data which it does not name, a sentence that says so.
    pub reach: Vec<Masked>,
    seen: Set<String>,
}

impl<'r> Suggestions<'r> {
    pub fn new(redactor: &'r Redactor) -> Self {
        Self { redactor, flags: Vec::new(), waivers: Vec::new(), reach: Vec::new(), seen: Set::default() }
    }

    pub fn flag(&mut self, words: &[&str]) {
        let flag = command_line(words.iter().copied());
        if self.seen.insert(flag.clone()) {
            self.flags.push(self.redactor.text(&flag));
        }
    }

    /// Approves one workspace's failing findings, each proven chain by its top. Each comes with whether it loses data.
    pub fn approve<'w>(
        &mut self,
        workspace: Option<&str>,
        chains: &Chains<'w>,
        failing: &[(&'w Finding, bool)],
    ) {
        let own_causes =
            failing.iter().filter(|(finding, _)| chains.top(finding).is_none() && finding.destroys());
        let failing_tops: Set<&Address> = own_causes.filter_map(|(top, _)| top.address.as_ref()).collect();
        let mut carried: BTreeMap<String, Vec<Address>> = BTreeMap::new();
        // A call that failed wants a repair, and not an approval.
        for &(finding, loses_data) in failing.iter().filter(|(finding, _)| !finding.cause.is_run_fault()) {
            let top = chains.top(finding);
            let Some(address) = top.or(finding.address.as_ref()) else { continue };
            // Quoting can split a secret, so the address is masked first.
            let pattern = self.redactor.address(address).replace(MASK, "*");
            if top.is_none() || !failing_tops.contains(address) {
                if finding.cause != Cause::DuplicateOwner {
                    self.flag(&["--allow", &pattern]);
                }
                self.waiver(workspace, &pattern, finding.cause);
            }
            if top.is_some() && loses_data {
                carried.entry(pattern).or_default().extend(finding.address.clone());
            }
        }
        for (pattern, objects) in carried {
            let sentence = also_approves(&format!("`{}`", command_line(["--allow", &pattern])), &objects);
            self.reach.push(self.redactor.text(&sentence));
        }
    }

    fn waiver(&mut self, workspace: Option<&str>, pattern: &str, cause: Cause) {
        let workspace = workspace.map(|name| self.redactor.text(name).replace(MASK, "*"));
        let workspace = workspace.map(|name| format!("workspace = {}\n", toml_string(&name)));
        let waiver = format!(
            "[[waiver]]\n{}address = {}\ncause = \"{cause}\"\nreason = \"TODO: say why this is intended\"",
            workspace.unwrap_or_default(),
            toml_string(pattern)
        );
        if self.seen.insert(waiver.clone()) {
            self.waivers.push(self.redactor.text(&waiver));
        }
    }
}

fn toml_string(text: &str) -> String {
    toml::Value::from(text).to_string()
}
