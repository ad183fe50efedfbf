//! Everything that went into one value, as a tree that leads from it back to what is written.

use super::Evaluator;
use super::functions::Trait;
use super::origin::{Choice, Operation, Origin, OriginId, Role};
use super::references::Read;
use super::value::{Data, Evaluated, NoValue};
use crate::model::files::Span;
use crate::model::{AttrPath, Key, Map, Name, Step, Value};

/// Origins that are looked at for one value, and how many of them may lie in a row.
const MOST_STEPS: usize = 20_000;
const LONGEST_WAY: usize = 1_500;

#[derive(Debug, Default)]
pub struct Provenance {
    /// Each after its parent.
    pub links: Vec<Link>,
    /// The limits ended the search, so more may have gone into it.
    pub is_cut: bool,
}

#[derive(Debug)]
pub struct Link {
    pub kind: LinkKind,
    pub span: Option<Span>,
    pub way: Way,
}

/// How a link was reached.
#[derive(Clone, Copy, Debug, Default)]
pub struct Way {
    pub parent: Option<usize>,
    /// It only decided which value was taken.
    pub chooses: bool,
    /// It went into an argument of another object, which the value reads.
    pub is_beyond_read: bool,
    pub is_secret: bool,
    /// It went into the key of a member.
    pub is_key: bool,
    /// It, and all between it and the value, lacks a value in some part.
    pub is_in_gap: bool,
}

#[derive(Debug)]
pub enum LinkKind {
    Constant,
    /// A list or an object that is written out, and counts as a whole.
    Collection {
        is_empty: bool,
    },
    /// Code that the value passes through.
    Expression,
    Named {
        name: String,
        is_root_variable: bool,
    },
    Call {
        name: &'static str,
    },
    /// Left out of the collection or the block at the span.
    Absent {
        name: String,
    },
    /// From outside the files, in these words.
    Given(&'static str),
    Read(Read),
    DeadEnd(NoValue),
}

/// Room for a value that passes through a few modules, so that the search seldom has to grow.
const USUAL_STEPS: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Reach {
    /// The value that has this origin is used.
    Whole,
    /// Only a part of it is, which has an origin of its own.
    Passing { by_index: bool },
}

struct Search<'e, 'c> {
    evaluator: &'e Evaluator<'c>,
    has_every_way: bool,
    found: Provenance,
    seen: Map<(OriginId, Reach, Vec<Step>), Way>,
    steps: usize,
    depth: usize,
}

impl Provenance {
    fn spans(&self, wanted: impl Fn(&LinkKind) -> bool + Copy) -> impl Iterator<Item = &Span> {
        let of = move |chooses| {
            self.links.iter().filter(move |link| link.way.chooses == chooses && wanted(&link.kind))
        };
        of(false).chain(of(true)).filter_map(|link| link.span.as_ref())
    }

    /// What the value was made from, and then what it was chosen by.
    pub fn constants(&self) -> impl Iterator<Item = &Span> {
        self.spans(|kind| matches!(kind, LinkKind::Constant | LinkKind::Collection { is_empty: true }))
    }

    /// Where something is left out that would have had a say.
    pub fn absences(&self) -> impl Iterator<Item = &Span> {
        self.spans(|kind| matches!(kind, LinkKind::Absent { .. }))
    }

    fn direct(&self) -> impl Iterator<Item = &LinkKind> {
        self.links.iter().filter(|link| !link.way.is_beyond_read).map(|link| &link.kind)
    }

    /// The attributes of other objects that it reads itself.
    pub fn reads(&self) -> impl Iterator<Item = &Read> {
        self.direct().filter_map(|kind| if let LinkKind::Read(read) = kind { Some(read) } else { None })
    }

    pub fn call_with(&self, wanted: Trait) -> Option<&'static str> {
        self.direct().find_map(|kind| match kind {
            LinkKind::Call { name } if super::has_trait(name, wanted) => Some(*name),
            _ => None,
        })
    }

    /// As `var.NAME`.
    pub fn root_variables(&self) -> impl Iterator<Item = &str> {
        self.direct().filter_map(|kind| match kind {
            LinkKind::Named { name, is_root_variable: true } => Some(name.as_str()),
            _ => None,
        })
    }

    /// Whether it leads somewhere that the inputs do not show, such as a local of a plan's outline.
    pub fn has_dead_end(&self) -> bool {
        self.is_cut || self.direct().any(|kind| matches!(kind, LinkKind::DeadEnd(_)))
    }

    /// The links from the one at `position` to the value.
    pub fn ancestry(&self, position: usize) -> impl Iterator<Item = &Link> {
        std::iter::successors(Some(&self.links[position]), |link| Some(&self.links[link.way.parent?]))
    }
}

impl Evaluator<'_> {
    pub fn provenance(&self, value: &Evaluated) -> Provenance {
        self.search(value, false)
    }

    /// For showing a way. Where `local.input.a` and `local.input.b` both go in, each gets a link of its
    /// own through `local.input`, and not that of the first. `None` where that takes too many steps.
    pub fn provenance_with_every_way(&self, value: &Evaluated) -> Option<Provenance> {
        Some(self.search(value, true)).filter(|found| !found.is_cut)
    }

    fn search(&self, value: &Evaluated, has_every_way: bool) -> Provenance {
        let mut search = Search {
            has_every_way,
            evaluator: self,
            found: Provenance { links: Vec::with_capacity(USUAL_STEPS), ..Provenance::default() },
            seen: Map::with_capacity_and_hasher(USUAL_STEPS, Default::default()),
            steps: 0,
            depth: 0,
        };
        self.query(|| search.value(value, Way { is_in_gap: true, ..Way::default() }));
        search.found
    }

    /// Whether a value that is not wholly known is sure to hold something.
    pub fn is_never_empty(&self, value: &Evaluated) -> bool {
        let inner = |input| self.nested(|| self.is_never_empty(input)).unwrap_or(false);
        match (&value.data, self.maker(value.origin)) {
            (Data::Missing(_), Origin::Computed(made)) => match made.operation {
                Operation::Template => made.inputs.iter().any(inner),
                Operation::Call(function) if function.has(Trait::KeepsContent) => {
                    made.inputs.first().is_some_and(inner)
                }
                Operation::Call(function) => function.has(Trait::NeverEmpty),
                _ => false,
            },
            (Data::Missing(_), _) => false,
            (Data::List(_) | Data::Object(_), _) => value.parts().any(inner),
            _ => !value.partial().is_zero(),
        }
    }
}

impl Search<'_, '_> {
    fn link(&mut self, way: Way, kind: LinkKind, span: Option<&Span>) -> Way {
        self.found.links.push(Link { kind, span: span.cloned(), way });
        Way { parent: Some(self.found.links.len() - 1), ..way }
    }

    fn is_spent(&mut self) -> bool {
        self.steps += 1;
        self.found.is_cut |= self.steps > MOST_STEPS || self.depth > LONGEST_WAY;
        self.found.is_cut
    }

    fn value(&mut self, value: &Evaluated, way: Way) {
        let way = Way {
            is_secret: way.is_secret || value.marks != Default::default(),
            is_in_gap: way.is_in_gap && value.gap().is_some(),
            ..way
        };
        let first = self.found.links.len();
        let way = self.origin(value.origin, way, Reach::Whole, Vec::new());
        let is_bare = matches!(value.data, Data::List(_) | Data::Object(_)) && value.parts().next().is_none();
        if let Some(Link { kind: LinkKind::Collection { is_empty }, .. }) =
            way.parent.filter(|at| *at >= first).map(|at| &mut self.found.links[at])
        {
            *is_empty = is_bare;
        }
        match value.data {
            Data::Module(_) if !self.is_spent() => self.parts(&self.evaluator.open(value.clone()), way),
            _ if matches!(self.evaluator.maker(value.origin), Origin::Instances { .. }) => {}
            _ => self.parts(value, way),
        }
    }

    fn parts(&mut self, value: &Evaluated, way: Way) {
        self.keys(value, way);
        for part in value.parts() {
            if self.is_spent() {
                return;
            }
            self.value(part, way);
        }
    }

    fn keys(&mut self, value: &Evaluated, way: Way) {
        for member in value.members().iter().take(MOST_STEPS) {
            self.origin(
                member.name_origin,
                Way { is_in_gap: false, is_key: true, ..way },
                Reach::Whole,
                Vec::new(),
            );
        }
    }

    /// `rest` are the steps that are taken in the value. Returns the way to where that was made.
    fn origin(&mut self, id: OriginId, way: Way, reach: Reach, rest: Vec<Step>) -> Way {
        if id == OriginId::AMBIENT || self.is_spent() {
            return way;
        }
        if self.has_every_way && reach != Reach::Whole {
            self.depth += 1;
            let end = self.follow(id, way, reach, rest);
            self.depth -= 1;
            return end;
        }
        let key = (id, reach, rest);
        // What was first seen as a chooser, or behind another object, may also go in directly.
        let is_no_closer =
            |known: &&Way| known.chooses <= way.chooses && known.is_beyond_read <= way.is_beyond_read;
        if let Some(known) = self.seen.get(&key).filter(is_no_closer) {
            return Way {
                parent: known.parent,
                is_key: way.is_key,
                is_beyond_read: way.is_beyond_read,
                is_secret: way.is_secret || known.is_secret,
                ..way
            };
        }
        self.depth += 1;
        let end = self.follow(id, way, reach, key.2.clone());
        self.depth -= 1;
        self.seen.insert(key, Way { is_beyond_read: way.is_beyond_read, ..end });
        end
    }

    fn follow(&mut self, id: OriginId, way: Way, reach: Reach, rest: Vec<Step>) -> Way {
        let (is_whole, chooser) = (reach == Reach::Whole, Way { chooses: true, ..way });
        match self.evaluator.origin(id) {
            Origin::Constant(span, _) if is_whole => self.link(way, LinkKind::Constant, Some(span)),
            Origin::Collection(span, _) if is_whole => {
                self.link(way, LinkKind::Collection { is_empty: false }, Some(span))
            }
            Origin::Body(span) if is_whole => self.link(way, LinkKind::Expression, Some(span)),
            Origin::Ambient | Origin::Constant(..) | Origin::Collection(..) | Origin::Body(_) => way,
            Origin::Given(how) => self.link(way, LinkKind::Given(how), None),
            Origin::DeadEnd(why) => self.link(way, LinkKind::DeadEnd(why.clone()), None),
            Origin::Blocks(run) => {
                if is_whole {
                    run.generators.iter().for_each(|generator| self.shape(&generator.collection, chooser));
                }
                way
            }
            Origin::Reference(span, from) => {
                let way = self.link(way, LinkKind::Expression, Some(span));
                self.origin(*from, way, reach, rest)
            }
            Origin::Named(name, from) => {
                let kind = LinkKind::Named {
                    name: name.text.clone(),
                    is_root_variable: matches!(name.role, Role::RootVariable),
                };
                let way = self.link(
                    Way { is_secret: way.is_secret || name.is_secret, ..way },
                    kind,
                    name.span.as_ref(),
                );
                self.origin(*from, way, reach, rest)
            }
            Origin::Part { of, step, own } => {
                let steps = step.iter().map(|step| (**step).clone()).chain(rest.iter().cloned()).collect();
                if *own == OriginId::AMBIENT {
                    return self.origin(of.origin, way, reach, steps);
                }
                let by_index = matches!(step.as_deref(), Some(Step::Index(_)));
                let way = self.origin(
                    of.origin,
                    way,
                    Reach::Passing { by_index },
                    if self.leads_to_attribute(of) { steps } else { Vec::new() },
                );
                self.origin(*own, way, reach, rest)
            }
            Origin::Chosen(choice, from) => {
                let end = self.origin(*from, way, reach, rest);
                match &**choice {
                    Choice::Condition { by, .. } | Choice::Key(by) | Choice::Default(by) => {
                        self.value(by, chooser)
                    }
                    Choice::Fallback(passed_over) => {
                        passed_over.iter().for_each(|value| self.value(value, chooser))
                    }
                    Choice::Turn(_) => {}
                }
                end
            }
            Origin::Absent { within, name } => {
                let way = self.origin(
                    within.origin,
                    way,
                    Reach::Passing { by_index: false },
                    vec![Step::Key(Name::new(name))],
                );
                let place = match self.evaluator.maker(within.origin) {
                    Origin::Collection(span, _) | Origin::Body(span) | Origin::Constant(span, _) => {
                        Some(span)
                    }
                    Origin::Computed(made) => made.span.as_ref(),
                    _ => None,
                };
                self.link(way, LinkKind::Absent { name: name.to_string() }, place)
            }
            Origin::Instances { block, repetition } if is_whole => {
                self.origin(*repetition, Way { is_beyond_read: true, ..chooser }, Reach::Whole, Vec::new());
                let is_repeated =
                    self.evaluator.config.resource(block).is_some_and(|resource| resource.meta.repeats());
                let (key, rest) = match &rest[..] {
                    [Step::Index(index), rest @ ..] if is_repeated => (Some(Key::Index(*index as u64)), rest),
                    [Step::Key(name), rest @ ..] if is_repeated => (Some(Key::Name(name.to_string())), rest),
                    rest => (None, rest),
                };
                self.link(
                    way,
                    LinkKind::Read(Read { address: block.with_key(key), attribute: AttrPath(rest.to_vec()) }),
                    None,
                )
            }
            Origin::Instances { .. } => way,
            Origin::Attribute { name: None, .. } if !is_whole => way,
            Origin::Attribute { address, name, from } => {
                let attribute = AttrPath(
                    name.iter().map(|name| Step::Attr(Name::new(name))).chain(rest.iter().cloned()).collect(),
                );
                let header = self
                    .evaluator
                    .config
                    .resource(address)
                    .and_then(|resource| resource.block.header.as_ref());
                let way =
                    self.link(way, LinkKind::Read(Read { address: address.clone(), attribute }), header);
                let way = Way { is_beyond_read: true, ..way };
                match from {
                    Some(from) if is_whole => {
                        self.value(
                            &rest
                                .iter()
                                .fold(from.clone(), |it, step| self.evaluator.inside(it, step, &Value::Null)),
                            way,
                        );
                        way
                    }
                    Some(from) => self.origin(from.origin, way, reach, Vec::new()),
                    None => way,
                }
            }
            Origin::Computed(made) => {
                let kind = if let Operation::Call(function) = made.operation {
                    LinkKind::Call { name: function.name }
                } else {
                    LinkKind::Expression
                };
                // A long `merge` or `for` is not to blame for each of its parts.
                let way = self.link(way, kind, made.span.as_ref().filter(|_| is_whole));
                for input in &made.inputs {
                    let is_scalar =
                        input.depth() == 0 && !matches!(input.data, Data::List(_) | Data::Object(_));
                    let is_loop = matches!(made.operation, Operation::Loop);
                    match reach {
                        Reach::Whole if !made.reads_shape => self.value(input, way),
                        Reach::Whole => self.shape(input, Way { chooses: way.chooses || is_loop, ..way }),
                        Reach::Passing { by_index: true } if made.reads_shape && is_scalar && !is_loop => {
                            self.value(input, Way { chooses: true, ..way })
                        }
                        Reach::Passing { .. } => {}
                    }
                    if self.found.is_cut {
                        break;
                    }
                }
                way
            }
        }
    }

    /// Only there do the steps matter. Elsewhere they would keep one way from being known again.
    fn leads_to_attribute(&self, collection: &Evaluated) -> bool {
        matches!(self.evaluator.maker(collection.origin), Origin::Attribute { name: Some(_), .. })
    }

    /// Which keys a collection has, and how many elements.
    fn shape(&mut self, value: &Evaluated, way: Way) {
        match value.data {
            Data::List(_) | Data::Object(_) if value.parts().next().is_some() => {
                let way =
                    self.origin(value.origin, Way { is_in_gap: false, ..way }, Reach::Whole, Vec::new());
                self.keys(value, way);
            }
            _ => self.value(value, way),
        }
    }
}
