//! Pieces of a line: prose with code in it, addresses, and the tags of a finding.

use std::sync::LazyLock;

use askama::Template;
use askama::filters::HtmlSafe;

use crate::model::address::module_steps;
use crate::model::{Cause, Confidence, Map};
use crate::output::manual;
use crate::report::{Finding, Masked, Novelty, PlannedAction, Standing};

/// A sentence in which backticks mark code.
#[derive(Template)]
#[template(
    ext = "html",
    source = "{% for (text, is_code) in self.pieces() %}\
              {% if is_code %}<code>{{ text }}</code>{% else %}{{ text }}{% endif %}{% endfor %}"
)]
pub struct Prose<'r>(&'r str);

impl HtmlSafe for Prose<'_> {}

impl<'r> Prose<'r> {
    pub fn new(text: &'r str) -> Self {
        Self(text)
    }

    fn pieces(&self) -> Vec<(&'r str, bool)> {
        // A quoted message can hold a lone backtick, which then marks nothing.
        if self.0.matches('`').count() % 2 == 1 || self.0.contains("``") {
            return vec![(self.0, false)];
        }
        self.0.split('`').zip([false, true].into_iter().cycle()).collect()
    }
}

/// An address, with its modules set back so that the resource stands out.
#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<code class="address">{% if !modules.is_empty() %}<span>{{ modules }}</span><wbr>{% endif %}{{ resource }}</code>"#
)]
pub struct Name<'r> {
    modules: &'r str,
    resource: &'r str,
}

impl HtmlSafe for Name<'_> {}

impl<'r> Name<'r> {
    pub fn new(address: &'r str) -> Self {
        let resource = module_steps(address).1.trim_start_matches('.');
        Self { modules: address.strip_suffix(resource).unwrap_or_default(), resource }
    }

    pub fn of(finding: &'r Finding) -> Self {
        Self::new(finding.subject())
    }
}

/// What a reader must not miss about one finding, in a word or two each.
#[derive(Template)]
#[template(
    ext = "html",
    source = r#"{% for (tone, words) in self.tags() %} <span class="tag {{ tone }}">{{ words }}</span>{% endfor %}"#
)]
pub struct Tags<'r> {
    finding: &'r Finding,
    /// The standing with the gate that the reader has been told already.
    told: Option<Standing>,
    /// So has what the object holds.
    knows_object: bool,
}

impl HtmlSafe for Tags<'_> {}

impl<'r> Tags<'r> {
    pub fn of(finding: &'r Finding) -> Self {
        Self { finding, told: None, knows_object: false }
    }

    pub fn of_further_cause(finding: &'r Finding) -> Self {
        Self { knows_object: true, ..Self::of(finding) }
    }

    /// Without what goes for the problem's first object too.
    pub fn beside(finding: &'r Finding, lead: &Finding) -> Self {
        Self { told: lead.standing(), ..Self::of(finding) }
    }

    fn tags(&self) -> Vec<(&'static str, String)> {
        let finding = self.finding;
        let tags = [
            match finding.standing().filter(|&standing| Some(standing) != self.told) {
                Some(Standing::Fails) => Some(("error", "fails the gate".into())),
                Some(Standing::Approved) => Some(("clean", "approved".into())),
                Some(Standing::Passes) | None => None,
            },
            (finding.holds_data && finding.destroys() && !self.knows_object)
                .then(|| ("error", "holds data".into())),
            finding.deposed.as_ref().map(|key| ("plain", format!("deposed {key}"))),
            (finding.confidence == Confidence::Possible).then(|| ("plain", "possible, not proven".into())),
        ];
        tags.into_iter().flatten().collect()
    }
}

/// What the plan does to the object, in a word or two.
pub fn fate(finding: &Finding) -> &'static str {
    match finding.action {
        Some(PlannedAction::Replace) => "replaced",
        Some(PlannedAction::Delete) => "destroyed",
        Some(PlannedAction::Create) => "created",
        Some(PlannedAction::Update) => "changed in place",
        Some(PlannedAction::Forget) => "forgotten",
        None => "",
    }
}

/// What a cause means. Finding that in the manual for each of 10,000 findings would be slow.
pub fn meaning(cause: Cause) -> &'static str {
    static TITLES: LazyLock<Map<Cause, &str>> =
        LazyLock::new(|| Cause::ALL.iter().map(|&cause| (cause, manual::title(cause))).collect());
    TITLES.get(&cause).copied().unwrap_or_default()
}

pub fn standing_name(standing: Standing) -> &'static str {
    match standing {
        Standing::Passes => "passes",
        Standing::Approved => "approved",
        Standing::Fails => "fails",
    }
}

pub fn novelty_name(novelty: Novelty) -> &'static str {
    match novelty {
        Novelty::New => "new",
        Novelty::Unchanged => "unchanged",
    }
}

pub fn listed(texts: &[Masked]) -> String {
    texts.iter().map(Masked::as_str).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backticks_mark_code_only_in_pairs() {
        assert_eq!(Prose("add `<a>` here").to_string(), "add <code>&#60;a&#62;</code> here");
        assert_eq!(Prose("can`t").to_string(), "can`t");
    }

    #[test]
    fn an_address_parts_after_its_last_module() {
        let name = Name::new(r#"module.a["x.y"].module.b.data.t.n["module.c"]"#);
        assert_eq!(
            (name.modules, name.resource),
            (r#"module.a["x.y"].module.b."#, r#"data.t.n["module.c"]"#)
        );
    }
}
