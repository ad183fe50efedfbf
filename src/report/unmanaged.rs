//! The findings of `drift --unmanaged`.

use std::collections::BTreeMap;

use super::{Evidence, Finding, Fix, FixKind, Inventory, ListedType, Masked, Object, Publisher, imports};
use crate::diagnose::unmanaged::Census;
use crate::model::unmanaged::{Tally, Unmanaged};
use crate::model::{self, Address, Cause, Confidence, Map, Mode, Set, Severity};
use crate::redact::{MASK, Redactor};

/// What is said of every unmanaged object of a type. Its address lets the settings grade it by type.
pub fn unmanaged_pattern(type_name: &str, has_all_states: bool) -> model::Finding {
    let address = Address::new(Vec::new(), Mode::Managed, type_name, "this", None);
    model::Finding {
        severity: Severity::Warning,
        confidence: if has_all_states { Confidence::Certain } else { Confidence::Possible },
        ..model::Finding::new(Some(&address), Cause::Unmanaged, "it exists, and no given state holds it")
    }
}

pub struct UnmanagedPublisher<'a, 'w> {
    pub publisher: Publisher<'w>,
    pub redactor: &'a Redactor,
    /// The inputs' names, by their id.
    pub inputs: &'a [Masked],
    /// The addresses that no import block may take.
    pub taken: Set<String>,
}

impl UnmanagedPublisher<'_, '_> {
    /// `objects` are of the type that `pattern` was made for.
    pub fn findings(&mut self, pattern: model::Finding, objects: &[Unmanaged]) -> Vec<Finding> {
        let pattern = Finding { address: None, ..self.publisher.finding(&pattern) };
        let mut numbers = Map::default();
        objects.iter().map(|object| self.finding(pattern.clone(), object, &mut numbers)).collect()
    }

    fn finding(&mut self, pattern: Finding, object: &Unmanaged, numbers: &mut Map<String, usize>) -> Finding {
        let text = |text: &str| self.redactor.text(text);
        let (type_name, id) = (text(&object.type_name), text(&object.id));
        let name = object.name.as_deref().map(text).filter(|name| *name != id);
        let called = name.as_ref().map(|name| format!(" as `{name}`")).unwrap_or_default();
        let evidence = Evidence {
            text: text(&format!("`{}` lists it{called}", object.command)),
            input: self.inputs[object.place.input.0].clone(),
            line: object.place.line,
        };
        let wanted = format!(
            "{type_name}.{}",
            label(name.as_ref().filter(|name| !name.contains(MASK)).unwrap_or(&id))
        );
        let number = numbers.entry(wanted.clone()).or_default();
        let to = loop {
            *number += 1;
            let address = if *number == 1 { wanted.clone() } else { format!("{wanted}_{number}") };
            if self.taken.insert(address.clone()) {
                break address;
            }
        };
        let advice = match &object.lookup {
            Some(command) => {
                text(&format!("to manage it, import it to {to} by the id that `{command}` prints"))
            }
            None => {
                Masked::fixed("to manage it, import it; `plan -generate-config-out=FILE` drafts its resource")
            }
        };
        let fix = Fix {
            kind: FixKind::ImportBlock,
            advice,
            hides: object.caveat.as_deref().map(text),
            command: None,
            block: object.lookup.is_none().then(|| imports::block(&to, &object.id, self.redactor)).flatten(),
            safe: false,
            patch: None,
            patch_name: None,
            edit: None,
        };
        Finding {
            summary: Masked::concat(&[
                &type_name,
                &Masked::fixed(" "),
                &id,
                &Masked::fixed(" is not managed"),
            ]),
            object: Some(Object { type_name, id }),
            evidence: vec![evidence],
            fixes: vec![fix],
            ..pattern
        }
    }
}

/// A resource's name, from the last words of an object's name or id.
fn label(name: &str) -> String {
    const MOST_STEPS: usize = 3;
    let own = name.rsplit(':').next().unwrap_or(name);
    let steps: Vec<&str> = own.split('/').collect();
    let own = if steps.len() > MOST_STEPS { steps[steps.len() - 1] } else { own };
    let words: Vec<&str> =
        own.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let label = words.join("_").to_ascii_lowercase();
    if label.starts_with(|c: char| c.is_ascii_alphabetic()) {
        label
    } else {
        format!("object_{label}").trim_end_matches('_').into()
    }
}

pub fn inventory(census: &Census, redactor: &Redactor) -> Inventory {
    let listed = |(name, &Tally { managed, unmanaged, left_out, ignored }): (&String, &Tally)| ListedType {
        type_name: redactor.text(name),
        managed,
        unmanaged,
        left_out,
        ignored,
    };
    let mut not_covered = BTreeMap::new();
    census
        .not_covered
        .iter()
        .for_each(|(kind, count)| *not_covered.entry(redactor.text(kind)).or_default() += count);
    Inventory { types: census.types.iter().map(listed).collect(), not_covered }
}
