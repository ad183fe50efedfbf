//! The flags and waivers that would approve what fails.

use super::approvals::root_of;
use crate::model::{Address, Cause, Finding, Set};
use crate::redact::{MASK, Masked, Redactor};
use crate::support::shell::command_line;

pub struct Suggestions<'r> {
    redactor: &'r Redactor,
    pub flags: Vec<Masked>,
    pub waivers: Vec<Masked>,
    seen: Set<String>,
}

impl<'r> Suggestions<'r> {
    pub fn new(redactor: &'r Redactor) -> Self {
        Self { redactor, flags: Vec::new(), waivers: Vec::new(), seen: Set::default() }
    }

    pub fn flag(&mut self, words: &[&str]) {
        let flag = command_line(words.iter().copied());
        if self.seen.insert(flag.clone()) {
            self.flags.push(self.redactor.text(&flag));
        }
    }

    /// Approves one workspace's failing findings, each chain by its root.
    pub fn approve(&mut self, workspace: Option<&str>, failing: &[&Finding]) {
        let own_causes = failing.iter().filter(|finding| root_of(finding).is_none() && finding.destroys());
        let failing_roots: Set<&Address> = own_causes.filter_map(|root| root.address.as_ref()).collect();
        // A call that failed wants a repair, and not an approval.
        for finding in failing.iter().filter(|finding| !finding.cause.is_run_fault()) {
            let Some(address) = root_of(finding).or(finding.address.as_ref()) else { continue };
            if root_of(finding).is_some() && failing_roots.contains(address) {
                continue;
            }
            // Quoting can split a secret, so the address is masked first.
            let pattern = self.redactor.address(address).replace(MASK, "*");
            self.flag(&["--allow", &pattern]);
            self.waiver(workspace, &pattern, finding.cause);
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
