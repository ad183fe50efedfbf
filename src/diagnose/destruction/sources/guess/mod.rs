//! Guesses at where a value comes from, by names and by the values themselves. They are for where
//! references run out, and none but an object's own id is a proof.

mod clues;
mod values;

pub use self::clues::is_part_of;
use self::clues::{holds_date, noun_of, nouns};
pub use self::values::Values;
use super::{MOST_CANDIDATES, Referent, Sources, Verdict};
use crate::compare::Difference;
use crate::diagnose::remedies::ignore_changes;
use crate::model::{
    Action, Address, AttrPath, Cause, Change, Confidence, Evidence, Map, Mode, Proof, Remedy, RemedyKind,
    Set, Value,
};

/// The changes that leave something unknown.
#[derive(Default)]
pub struct Pending<'w> {
    reads: Vec<&'w Change>,
    reads_by_noun: Map<&'w str, Vec<&'w Change>>,
    /// Created or replaced, by each ending of their type: `subnet`, `resource_group`.
    by_noun: Map<&'w str, Vec<&'w Change>>,
    made: Vec<&'w Change>,
    blocks_made: Set<&'w str>,
    /// Replaced for a value of their own, and listed by the plan as feeding another change.
    feeding: Vec<&'w Change>,
}

impl<'w> Sources<'w> {
    pub(super) fn guess_unknown(&self, change: &Change, difference: &Difference) -> Verdict {
        self.by_value(change, difference).unwrap_or_else(|| {
            let whole = self.context.workspace.plan.as_ref().is_some_and(|plan| plan.excerpt.is_none());
            let others =
                |pending: &Pending| pending.blocks_made.iter().any(|block| *block != change.address.block());
            match whole && !others(self.pending()) {
                true => self.unsupplied(change, difference),
                false => Verdict::new(Cause::UpstreamChange, Confidence::Possible),
            }
        })
    }

    /// An unknown that no other change could supply. Without the configuration it may not be set at all.
    fn unsupplied(&self, change: &Change, difference: &Difference) -> Verdict {
        let verdict = Verdict::new(Cause::UnstableValue, Confidence::Possible);
        if self.context.workspace.declaration(&change.address).is_some() {
            return verdict.saying("nothing else in the plan could supply it");
        }
        let path = &difference.path;
        let why = format!(
            "`{path}` is not known until apply, and nothing else in the plan could supply it. Either the \
             configuration makes it from a function such as `timestamp()`, or it does not set it and the provider \
             computes it anew"
        );
        let settle = format!(
            "give the configuration folder, which shows which. If `{path}` is not set, set it to what the state \
             has, or upgrade the provider"
        );
        let ignore = ignore_changes(self.context, &change.address, std::slice::from_ref(path));
        Verdict { wording: Some((why, vec![Remedy::new(RemedyKind::Advice, settle), ignore])), ..verdict }
    }

    fn by_value(&self, change: &Change, difference: &Difference) -> Option<Verdict> {
        let workspace = self.context.workspace;
        let blame = |source: &'w Change, confidence| {
            self.blame(&Referent { change: source, attribute: AttrPath::default() }, confidence)
        };
        let holders = self.values.losing(&change.address, difference.before);
        let held = |wanted: &dyn Fn(&str, &Change) -> bool| {
            let sources = holders
                .iter()
                .filter_map(|holder| Some((holder.attribute, workspace.change(holder.address)?)));
            sources.into_iter().find(|(attribute, source)| wanted(attribute, source)).map(|(_, source)| {
                let id = self.values.old_id(source);
                match id.is_some() && difference.before.any(&|leaf| leaf.as_str() == id) {
                    true => blame(source, Confidence::Likely).proven_by(Proof::UpstreamId),
                    false => blame(source, Confidence::Possible),
                }
            })
        };
        let pending = self.pending();
        let noun = noun_of(difference.path.last_name());
        let nearest = |changes: &[&'w Change]| {
            let others = changes.iter().copied().take(MOST_CANDIDATES).filter(|other| {
                other.address.type_name() != change.address.type_name() || other.action == Action::Read
            });
            let shared = |other: &Change| other.address.shared_depth(&change.address);
            let nearest = others.min_by_key(|other| {
                (std::cmp::Reverse(shared(other)), other.address.key() != change.address.key())
            });
            nearest.map(|source| blame(source, Confidence::Possible))
        };
        let named_reads = pending.reads_by_noun.get(noun).map_or(&[][..], Vec::as_slice);
        held(&|attribute, source| attribute == "id" || source.action == Action::Read)
            .or_else(|| nearest(named_reads))
            .or_else(|| {
                held(&|attribute, source| {
                    source.action != Action::Update || attribute != difference.path.first_name()
                })
            })
            .or_else(|| {
                let dated = difference.before.as_str().is_some_and(holds_date);
                dated.then(|| {
                    Verdict::new(Cause::UnstableValue, Confidence::Possible)
                        .saying("its old value holds a date")
                })
            })
            .or_else(|| nearest(pending.by_noun.get(noun)?))
            .or_else(|| nearest(&pending.reads))
            .or_else(|| match pending.feeding[..] {
                [only] if only.address != change.address => Some(blame(only, Confidence::Possible)),
                _ => None,
            })
    }

    pub(super) fn guess_withheld(&self, change: &Change, difference: &Difference) -> Verdict {
        let name = difference.path.last_name();
        let makes_it = |source: &&&Change| {
            source.address != change.address
                && source.after.value().members().any(|(made, value)| {
                    *value == Value::Withheld
                        && made.contains('_')
                        && name.ends_with(made)
                        && !source.replace_paths.contains(&AttrPath::attr(made))
                })
        };
        match self.pending().made.iter().take(MOST_CANDIDATES).find(makes_it) {
            Some(source) => Verdict::new(Cause::UpstreamChange, Confidence::Possible).from(&source.address),
            None => Verdict::new(Cause::Unexplained, Confidence::Certain),
        }
    }

    pub(super) fn guess_known(&self, change: &Change, difference: &Difference) -> Option<Verdict> {
        let new = difference.after.as_str()?;
        if let Some(holder) = self.values.returning(new).iter().min_by_key(|holder| holder.attribute != "id")
        {
            let place = self.context.workspace.data_source(holder.address)?.place;
            let evidence = Evidence::new(
                place,
                format!("the new value is the `{}` that {} returned", holder.attribute, holder.address),
            );
            return Some(Verdict {
                evidence: Some(evidence),
                ..Verdict::new(
                    Cause::DataChange,
                    if holder.attribute == "id" { Confidence::Likely } else { Confidence::Possible },
                )
                .from(holder.address)
            });
        }
        // Two resources may take one variable, so the argument must be named for the other's type too.
        let named =
            self.pending().by_noun.get(noun_of(difference.path.last_name()))?.iter().take(MOST_CANDIDATES);
        let source = named.filter(|source| source.address.type_name() != change.address.type_name()).find(
            |source| {
                source.after.value().members().any(|(name, after)| {
                    after == difference.after && source.before.value().member(name) == Some(difference.before)
                })
            },
        )?;
        Some(Verdict::new(Cause::UpstreamChange, Confidence::Possible).from(&source.address))
    }

    fn pending(&self) -> &Pending<'w> {
        self.pending.get_or_init(|| {
            let mut pending = Pending::default();
            for change in self.context.workspace.changes() {
                match change.action {
                    Action::Read if change.address.mode() == Mode::Data => {
                        nouns(change.address.type_name())
                            .for_each(|noun| pending.reads_by_noun.entry(noun).or_default().push(change));
                        pending.reads.push(change);
                    }
                    Action::Create | Action::Replace => {
                        nouns(change.address.type_name())
                            .for_each(|noun| pending.by_noun.entry(noun).or_default().push(change));
                        pending.made.push(change);
                        pending.blocks_made.insert(change.address.block());
                    }
                    _ => {}
                }
            }
            let relevant = self.context.workspace.plan.iter().flat_map(|plan| &plan.relevant_attributes);
            let relevant: Set<&Address> = relevant.map(|(address, _)| address).collect();
            let starts_chain = |change: &&Change| {
                change.action == Action::Replace
                    && relevant.contains(&change.address)
                    && !change.replace_paths.iter().any(|path| change.after.at(path).has_unknown())
            };
            pending.feeding = pending.made.iter().copied().filter(starts_chain).collect();
            pending
        })
    }
}
