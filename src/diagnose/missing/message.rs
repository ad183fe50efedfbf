//! Words the finding for an object's empty values, and tells a value that never came from one
//! that the provider lost.

use super::needs::Reader;
use super::paths::{beside, empty_at};
use crate::diagnose::remedies::refresh_state;
use crate::diagnose::{Context, stored};
use crate::join::api::Answer;
use crate::join::api::values::texts;
use crate::knowledge::api::ApiMapping;
use crate::knowledge::{Fact, FactKind};
use crate::model::config::Setting;
use crate::model::files::Span;
use crate::model::finding::{Comparison, View};
use crate::model::transcript::Diagnostic;
use crate::model::{
    Address, AttrPath, Cause, Confidence, Evidence, Finding, Remedy, RemedyKind, Severity, Value,
};
use crate::support::english::{agree, listed};

/// What shows that some values of one object are empty and should not be.
#[derive(Default)]
pub struct Emptiness<'w> {
    /// The one that matters most comes first.
    pub paths: Vec<AttrPath>,
    pub reader: Option<(Reader, Option<&'w Span>)>,
    /// The reader takes an element that is not there.
    pub is_indexed: bool,
    pub error: Option<&'w Diagnostic>,
    /// The error may be about another instance.
    pub is_guess: bool,
}

impl Emptiness<'_> {
    pub fn add(&mut self, path: AttrPath) {
        if !self.paths.iter().any(|known| known.overlaps(&path)) {
            self.paths.push(path);
        }
    }
}

pub fn tell<'w>(context: &Context<'w>, address: &Address, mut emptiness: Emptiness<'w>) -> Finding {
    let path = emptiness.paths.first().cloned().unwrap_or_default();
    let attributes =
        stored::of(context.workspace, address).map_or(&Value::Null, |stored| stored.attributes.value());
    let fact = context.fact(address, FactKind::OftenEmpty, &path);
    // What a pack lists together is empty for one reason.
    let together = fact.iter().flat_map(|fact| &fact.paths).flat_map(|listed| empty_at(attributes, listed));
    together.filter(|other| other.last_name() != path.last_name()).for_each(|other| emptiness.add(other));
    let teller = Teller { context, address, path, attributes, fact };
    let mut finding = teller.outline(&emptiness);
    let dropped = context.fact(address, FactKind::Dropped, &teller.path);
    let is_known_fault =
        dropped.is_some_and(|fact| fact.holds_for(context.workspace.provider_version(address)) == Some(true));
    let answer = context.api.answer(address, &teller.path, &Value::Unknown);
    match answer {
        Answer::Had(..) => teller.lost(&mut finding, dropped, &answer),
        Answer::Absent(_) | Answer::Unknown if is_known_fault => teller.lost(&mut finding, dropped, &answer),
        _ => teller.never_came(&mut finding, dropped, &answer, &emptiness),
    }
    finding
}

struct Teller<'t, 'w> {
    context: &'t Context<'w>,
    address: &'t Address,
    path: AttrPath,
    /// Null where no input holds the object.
    attributes: &'w Value,
    fact: Option<&'w Fact>,
}

impl Teller<'_, '_> {
    /// What is empty and who needs it, whatever the cause.
    fn outline(&self, emptiness: &Emptiness) -> Finding {
        let path = &self.path;
        let reader = emptiness.reader.as_ref().map(|(reader, _)| match reader {
            Reader::Output(name) => format!("output `{name}`"),
            Reader::Provisioner => "a provisioner".into(),
            Reader::Resource(block) => block.clone(),
        });
        let mut evidence = Vec::new();
        if let Some(error) = emptiness.error {
            let at =
                error.excerpt.as_ref().map(|excerpt| format!(" in {} line {}", excerpt.file, excerpt.line));
            let doubt = if emptiness.is_guess { "; the error does not say for which instance" } else { "" };
            let text = format!(
                "Terraform stopped{} at an element that `{path}` does not have{doubt}",
                at.unwrap_or_default()
            );
            evidence.push(Evidence::new(error.place, text));
        }
        if let Some(stored) =
            stored::of(self.context.workspace, self.address).filter(|stored| !stored.partial)
        {
            let verb = agree(emptiness.paths.len(), "is", "are");
            let mut leaves = emptiness.paths.iter().flat_map(|path| texts(self.attributes.at(path)));
            let aside =
                if leaves.all(str::is_empty) { "" } else { ", but for loopback and link-local addresses" };
            evidence.push(Evidence::new(
                stored.place,
                format!("{} {verb} empty in the state{aside}", listed(&emptiness.paths)),
            ));
        }
        let is_proven = emptiness.error.is_some() || emptiness.is_indexed;
        let needed_by = reader.map(|reader| format!(", which {reader} needs")).unwrap_or_default();
        Finding {
            severity: Severity::Warning,
            confidence: match (is_proven, self.fact) {
                _ if emptiness.is_guess => Confidence::Possible,
                (false, None) => Confidence::Possible,
                _ => Confidence::Likely,
            },
            paths: emptiness.paths.clone(),
            headline: Some(format!("has no value for `{path}`{needed_by}")),
            span: emptiness.reader.as_ref().and_then(|(_, span)| span.cloned()),
            label: emptiness.reader.as_ref().map(|_| {
                if emptiness.is_indexed {
                    "takes an element of an empty list"
                } else {
                    "reads an empty value"
                }
                .into()
            }),
            evidence,
            ..Finding::new(Some(self.address), Cause::EmptyAttribute, "")
        }
    }

    fn lost(&self, finding: &mut Finding, dropped: Option<&Fact>, answer: &Answer) {
        finding.cause = Cause::LostByProvider;
        finding.why = "this version of the provider is known not to store it".into();
        finding.confidence = Confidence::Likely;
        if let Answer::Had(value, reading) = answer {
            let views =
                vec![(View::State, self.attributes.at(&self.path).clone()), (View::Api, value.clone())];
            finding.comparisons.push(Comparison::new(self.path.clone(), views));
            finding
                .evidence
                .push(Evidence::new(reading.place, format!("{} has a value for it", reading.origin)));
            if reading.logged {
                finding.why = "the provider had the value, and did not store it".into();
            } else {
                finding.why = "the API has the value, and the provider did not store it".into();
                finding
                    .remedies
                    .push(refresh_state("refresh first, since the reply may be newer than the state"));
            }
        }
        if let Some(why) = dropped.and_then(|fact| fact.why.as_ref()) {
            finding.why += &format!("; a known fault{}: {why}", fixed_in(dropped));
        }
        let advice = match dropped.and_then(|fact| fact.fixed_in.as_ref()) {
            Some(version) => format!("upgrade the provider to {version} or later, and refresh"),
            None => "upgrade the provider and refresh; if the value is still missing, report it with this log line".into(),
        };
        finding.remedies.push(Remedy::new(RemedyKind::UpgradeProvider, advice));
    }

    fn never_came(
        &self,
        finding: &mut Finding,
        dropped: Option<&Fact>,
        answer: &Answer,
        emptiness: &Emptiness,
    ) {
        let is_about_it = |mapping: &ApiMapping| mapping.covers(self.path.first_name());
        let refusal = self
            .context
            .api
            .refusals(self.address)
            .iter()
            .find(|refusal| refusal.mapping.is_some_and(is_about_it));
        let seen = match (refusal, answer) {
            (Some(refusal), _) => Some(Evidence::new(refusal.place, refusal.text.clone())),
            (_, Answer::Empty(reading)) => {
                Some(Evidence::new(reading.place, format!("{} has no value for it either", reading.origin)))
            }
            _ => None,
        };
        let is_seen = seen.is_some();
        finding.evidence.extend(seen);
        let reason = self.fact.and_then(|fact| fact.why.as_deref());
        let empty_input = self.empty_input().filter(|_| reason.is_none());
        finding.why = match (is_seen, reason, &empty_input) {
            (true, Some(reason), _) => format!("no value came from the API: {reason}"),
            (true, None, _) => "no value came from the API, so the provider had none to store".into(),
            (false, Some(reason), _) => format!("the provider stored no value; the usual reason: {reason}"),
            (false, None, Some(input)) => {
                format!("the provider computed no value, and its argument `{input}` is an empty list too")
            }
            (false, None, None) => "the provider stored no value, and no input shows that it had one".into(),
        };
        finding.remedies.extend(self.fact.and_then(|fact| self.cure(fact)));
        if let Some(input) = empty_input {
            finding.remedies.push(Remedy::new(
                RemedyKind::EditConfig,
                format!("check why `{input}` comes to an empty list"),
            ));
        } else if self.fact.is_none() {
            finding
                .remedies
                .push(refresh_state("refresh, in case the value came after the provider's last read"));
        }
        if let Some(why) = dropped.filter(|_| !is_seen).and_then(|fact| fact.why.as_ref()) {
            let advice = format!(
                "check the provider's version, for there is a known fault{}: {why}",
                fixed_in(dropped)
            );
            finding.remedies.push(Remedy::new(RemedyKind::Advice, advice));
        }
        if self.fact.is_none() && (emptiness.is_indexed || emptiness.error.is_some()) {
            let guard = Remedy::new(
                RemedyKind::EditConfig,
                "if it may rightly be empty, read it with `try(..., null)`",
            );
            finding.remedies.push(guard.hiding("what reads it then gets null, and no error"));
        }
    }

    /// The pack's remedy. Its argument is left out where the configuration already sets it.
    fn cure(&self, fact: &Fact) -> Option<Remedy> {
        let advice = fact.remedy.clone()?;
        let Some(cure) = &fact.set else { return Some(Remedy::new(RemedyKind::Advice, advice)) };
        let (path, value) =
            (beside(&cure.path, &self.path, self.attributes), Value::from_json(&cure.value).ok()?);
        let declared = self
            .context
            .workspace
            .declaration(self.address)
            .and_then(|resource| resource.block.body.setting(&path));
        let written = declared.and_then(|setting| match setting {
            Setting::Argument(argument) => argument.value.constant(),
            Setting::Block(_) => None,
        });
        Some(if written.as_ref().unwrap_or(self.attributes.at(&path)).scalar_text() == value.scalar_text() {
            refresh_state(&format!("`{path}` is set already, so refresh once the object is fully up"))
        } else {
            Remedy::new(RemedyKind::SetArguments(vec![(path, value)]), advice)
        })
    }

    /// An argument that is computed from something and came to an empty list, which an empty result may follow from.
    fn empty_input(&self) -> Option<String> {
        let mut arguments = self.context.workspace.declaration(self.address)?.block.body.arguments.iter();
        let nothing = Value::List(Vec::new());
        let empty = arguments
            .find(|it| it.value.constant().is_none() && self.attributes.member(&it.name) == Some(&nothing));
        empty.filter(|_| *self.attributes.at(&self.path) == nothing).map(|argument| argument.name.clone())
    }
}

fn fixed_in(fact: Option<&Fact>) -> String {
    fact.and_then(|fact| fact.fixed_in.as_ref())
        .map(|version| format!(" (fixed in {version})"))
        .unwrap_or_default()
}
