//! Works backwards from a value that is wanted to the edits that could give it.
//!
//! Each is only a candidate: whoever makes one must evaluate again to see what else it changes.

mod collections;
mod inverse;

use super::Evaluator;
use super::functions::{Trait, functions_with};
use super::origin::{Choice, Operation, Origin, OriginId, Role};
use super::value::{Data, Evaluated, ObjectKind};
use super::world::{Moment, Sighting};
use crate::compare::{compatible, same};
use crate::model::files::{Notation, Span};
use crate::model::{Step, Value};

/// Origins that are looked at for one wish, and how many of them may lie in a row.
const MOST_STEPS: usize = 5_000;
const LONGEST_WAY: usize = 400;
const MOST_SOLUTIONS: usize = 8;
/// A larger collection is not written out anew to change one part of it.
const LARGEST_REWRITTEN: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub enum Wish {
    /// The order of a list's elements does not count.
    Be(Value),
    /// The same elements, in this order.
    Order(Value),
    /// A list, a set or a run of blocks has this element too.
    Gain(Value),
    Lose(Value),
    /// A map or a block has this member too.
    Member(String, Value),
}

/// Where a member or an argument can be added.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Holder {
    /// A block or a module call, by its header.
    Body(Span),
    Collection(Span, Notation),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Rewrite {
    Set(Span, Notation, Value),
    /// Another expression, in native syntax.
    Expression(Span, String),
    Add(Holder, String, Value),
    Append(Span, Notation, Value),
    /// Takes out the entry of this collection in which the last span lies.
    Drop(Span, Notation, Span),
    /// By its name.
    DropArgument(Span),
    /// Into the block with this header.
    AddBlock(Span, String, Value),
    /// By its header.
    DropBlock(Span),
    /// Puts the second element or block in the place of the first.
    Swap(Holder, Span, Span),
}

/// A place that the value passes through as it is, where an expression of its own could stand.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Hop {
    Written(Span),
    Absent(Span, String),
}

/// Edits that go together.
pub type Solution = Vec<Rewrite>;

#[derive(Debug, Default)]
pub struct Answer {
    /// The best first.
    pub solutions: Vec<Solution>,
    /// The nearest to the resource first.
    pub hops: Vec<Hop>,
    /// A function that turns the value into the wanted one.
    pub respelling: Option<&'static str>,
    /// A root variable on the way whose value is in no file, and where it is from.
    pub given_elsewhere: Option<(String, &'static str)>,
}

struct Solver<'e, 'c> {
    evaluator: &'e Evaluator<'c>,
    answer: Answer,
    steps: usize,
    depth: usize,
    /// The value that is followed is still the argument's own.
    is_direct: bool,
    variable: &'e str,
}

impl Rewrite {
    /// The place to show to someone who is to make it.
    pub fn span(&self) -> &Span {
        match self {
            Rewrite::Set(span, ..)
            | Rewrite::Expression(span, _)
            | Rewrite::Add(Holder::Body(span) | Holder::Collection(span, _), ..)
            | Rewrite::Append(span, ..)
            | Rewrite::Drop(.., span)
            | Rewrite::DropArgument(span)
            | Rewrite::AddBlock(span, ..)
            | Rewrite::DropBlock(span)
            | Rewrite::Swap(_, span, _) => span,
        }
    }
}

impl Hop {
    pub fn span(&self) -> &Span {
        let (Hop::Written(span) | Hop::Absent(span, _)) = self;
        span
    }
}

impl Wish {
    /// The whole value that grants it, starting from `now`.
    fn applied_to(&self, now: &Value) -> Value {
        match self {
            Wish::Be(value) | Wish::Order(value) => value.clone(),
            Wish::Gain(element) => Value::List([now.elements(), std::slice::from_ref(element)].concat()),
            Wish::Lose(element) => {
                Value::List(now.elements().iter().filter(|it| !compatible(it, element)).cloned().collect())
            }
            Wish::Member(name, value) => {
                let members = now.members().chain([(name.as_str(), value)]);
                Value::object(members.map(|(name, value)| (name, value.clone())))
            }
        }
    }

    pub fn is_granted_by(&self, value: &Evaluated) -> bool {
        let elements = value.elements();
        value.missing().is_none()
            && match self {
                Wish::Be(wanted) => is(value, wanted),
                Wish::Order(wanted) => {
                    elements.len() == wanted.elements().len()
                        && elements.iter().zip(wanted.elements()).all(|(it, to)| may_be(it, to))
                }
                Wish::Gain(wanted) => elements.iter().any(|element| is(element, wanted)),
                Wish::Lose(unwanted) => !elements.iter().any(|element| is(element, unwanted)),
                Wish::Member(name, wanted) => value.member(name).is_some_and(|member| is(member, wanted)),
            }
    }
}

/// Whether a provider can show `value` as `shown`. What a block leaves out is the provider's to fill.
fn is(value: &Evaluated, shown: &Value) -> bool {
    let member = |name: &str| shown.member(name).unwrap_or(&Value::Null);
    match (&value.data, shown) {
        (Data::Missing(_), _) => false,
        (Data::List(list), Value::Object(_)) if list.elements.len() == 1 => is(&list.elements[0], shown),
        (Data::Object(_), Value::List(one)) if one.len() == 1 => is(value, &one[0]),
        (Data::Object(object), Value::Object(_)) if matches!(object.kind, ObjectKind::Block) => {
            object.members.iter().all(|it| {
                it.value.is_null()
                    || it.value.partial() == Value::List(Vec::new())
                    || may_be(&it.value, member(&it.name))
            })
        }
        (Data::Object(object), Value::Object(_)) => {
            object.members.iter().all(|it| is(&it.value, member(&it.name)))
                && shown.members().all(|(name, it)| it.is_zero() || object.get(name).is_some())
        }
        (Data::List(list), Value::List(shown)) => {
            let in_place =
                |at: usize| list.elements.get(at).zip(shown.get(at)).is_some_and(|(it, to)| is(it, to));
            list.elements.iter().enumerate().all(|(at, it)| in_place(at) || shown.iter().any(|to| is(it, to)))
                && shown
                    .iter()
                    .enumerate()
                    .all(|(at, to)| in_place(at) || list.elements.iter().any(|it| is(it, to)))
        }
        _ => {
            let written = value.partial();
            let is_same_document =
                || written.embedded_json().is_some_and(|document| Some(document) == shown.embedded_json());
            (written.is_empty() && shown.is_empty())
                || same(shown, &written)
                || (written.is_zero() && shown.is_null())
                || is_same_document()
        }
    }
}

fn may_be(value: &Evaluated, shown: &Value) -> bool {
    value.missing().is_some() || is(value, shown)
}

fn only(rewrite: Rewrite) -> Vec<Solution> {
    vec![vec![rewrite]]
}

impl Evaluator<'_> {
    pub fn solve(&self, value: &Evaluated, wish: &Wish) -> Answer {
        let mut solver = Solver {
            evaluator: self,
            answer: Answer::default(),
            steps: 0,
            depth: 0,
            is_direct: true,
            variable: "",
        };
        let solutions = self.query(|| solver.value(value, wish));
        let respelling = functions_with(Trait::Respells).find(|function| {
            value.as_str().is_some() && wish.is_granted_by(&self.run(None, function, vec![value.clone()]))
        });
        Answer { solutions, respelling: respelling.map(|function| function.name), ..solver.answer }
    }

    /// How far a place is from the user: their root module and data files, a module, an installed one.
    pub fn distance(&self, span: &Span) -> u8 {
        let file = &self.config.files[span.file];
        let is_code = file
            .path
            .extension()
            .is_some_and(|extension| ["tf", "tofu", "tpl", "tftpl"].iter().any(|code| extension == *code));
        match file.is_installed {
            true => 2,
            false => u8::from(is_code && !self.config.root.files.contains(&span.file)),
        }
    }
}

impl<'e> Solver<'e, '_> {
    fn value(&mut self, value: &Evaluated, wish: &Wish) -> Vec<Solution> {
        if wish.is_granted_by(value) {
            return vec![Vec::new()];
        }
        let mut solutions = self.indirectly(|solver| solver.by_parts(value, wish));
        solutions.extend(self.origin(value.origin, value, wish));
        solutions.sort_by_cached_key(|solution| {
            solution.iter().map(|rewrite| self.evaluator.distance(rewrite.span())).max()
        });
        let mut distinct: Vec<Solution> = Vec::new();
        for solution in solutions {
            if !distinct.contains(&solution) && distinct.len() < MOST_SOLUTIONS {
                distinct.push(solution);
            }
        }
        distinct
    }

    /// For a value that is not the argument's own, so that no place on its way is a hop.
    fn indirectly(&mut self, solve: impl FnOnce(&mut Self) -> Vec<Solution>) -> Vec<Solution> {
        let was_direct = std::mem::replace(&mut self.is_direct, false);
        let solutions = solve(self);
        self.is_direct = was_direct;
        solutions
    }

    fn other(&mut self, value: &Evaluated, wanted: Value) -> Vec<Solution> {
        self.indirectly(|solver| solver.value(value, &Wish::Be(wanted)))
    }

    fn hop(&mut self, hop: Hop, wish: &Wish) {
        if self.is_direct && matches!(wish, Wish::Be(_) | Wish::Order(_)) && !self.answer.hops.contains(&hop)
        {
            self.answer.hops.push(hop);
        }
    }

    /// `now` is the value that has the origin `id`.
    fn origin(&mut self, id: OriginId, now: &Evaluated, wish: &Wish) -> Vec<Solution> {
        self.steps += 1;
        if self.steps > MOST_STEPS || self.depth > LONGEST_WAY {
            return Vec::new();
        }
        self.depth += 1;
        let solutions = self.follow(id, now, wish);
        self.depth -= 1;
        solutions
    }

    fn follow(&mut self, id: OriginId, now: &Evaluated, wish: &Wish) -> Vec<Solution> {
        let evaluator = self.evaluator;
        let whole = || wish.applied_to(&now.partial());
        match evaluator.origin(id) {
            Origin::Constant(span, notation) => {
                if *notation == Notation::Expression {
                    self.hop(Hop::Written(span.clone()), wish);
                }
                only(Rewrite::Set(span.clone(), *notation, whole()))
            }
            Origin::Collection(span, notation) => self.written_out(span, *notation, now, wish),
            Origin::Body(header) => match wish {
                Wish::Member(name, value) => {
                    only(Rewrite::Add(Holder::Body(header.clone()), name.clone(), value.clone()))
                }
                _ => Vec::new(),
            },
            Origin::Blocks(run) => self.blocks(run, now, wish),
            Origin::Given(how) => {
                self.answer.given_elsewhere.get_or_insert((self.variable.into(), how));
                Vec::new()
            }
            Origin::Reference(span, from) => {
                self.hop(Hop::Written(span.clone()), wish);
                let mut solutions = self.origin(*from, now, wish);
                solutions.extend(self.other_attribute(span, *from, wish).map(|rewrite| vec![rewrite]));
                solutions
            }
            Origin::Named(name, from) => {
                if matches!(name.role, Role::RootVariable) {
                    self.variable = &name.text;
                }
                let is_argument = matches!(name.role, Role::Argument) && *wish == Wish::Be(Value::Null);
                let dropped =
                    name.span.clone().filter(|_| is_argument).map(|span| vec![Rewrite::DropArgument(span)]);
                let inner = self.origin(*from, now, wish);
                match evaluator.origin(*from) {
                    Origin::Constant(..) | Origin::Collection(..) => {
                        dropped.into_iter().chain(inner).collect()
                    }
                    _ => inner.into_iter().chain(dropped).collect(),
                }
            }
            Origin::Part { of, step, own } => self.part(of, step.as_deref(), *own, now, wish),
            Origin::Chosen(choice, from) => self.choice(choice, *from, now, wish),
            Origin::Absent { within, name } => {
                if let Origin::Body(header) = evaluator.maker(within.origin) {
                    self.hop(Hop::Absent(header.clone(), name.to_string()), wish);
                }
                self.indirectly(|solver| {
                    solver.origin(within.origin, within, &Wish::Member(name.to_string(), whole()))
                })
            }
            Origin::Computed(made) => {
                made.span.iter().for_each(|span| self.hop(Hop::Written(span.clone()), wish));
                self.indirectly(|solver| solver.computed(made, now, wish))
            }
            // Another object's own argument is not edited for its reader's sake.
            Origin::Ambient | Origin::Instances { .. } | Origin::Attribute { .. } | Origin::DeadEnd(_) => {
                Vec::new()
            }
        }
    }

    fn part(
        &mut self,
        of: &Evaluated,
        step: Option<&Step>,
        own: OriginId,
        now: &Evaluated,
        wish: &Wish,
    ) -> Vec<Solution> {
        let is_key_to_drop = *wish == Wish::Be(Value::Null) && step.is_some_and(|step| step.name().is_some());
        let mut solutions =
            if is_key_to_drop { self.dropped_from(of, own).into_iter().collect() } else { Vec::new() };
        let inner = self.origin(own, now, wish);
        // A part of a module's default is changed by passing the module a value of one's own.
        let is_far = inner.iter().flatten().all(|rewrite| self.evaluator.distance(rewrite.span()) > 0);
        solutions.extend(inner);
        if let Some(step) = step.filter(|_| is_far && of.size() <= LARGEST_REWRITTEN)
            && let Some(mut whole) = of.known()
        {
            let slot = match (&mut whole, step) {
                (Value::List(elements), Step::Index(index)) => elements.get_mut(*index),
                (Value::Object(members), step) => step.name().and_then(|name| members.get_mut(name)),
                _ => None,
            };
            if let Some(slot) = slot {
                *slot = wish.applied_to(slot);
                let outer = self.indirectly(|solver| solver.origin(of.origin, of, &Wish::Be(whole)));
                let keeps_layout = |solution: &Solution| {
                    own == OriginId::AMBIENT || matches!(solution[..], [Rewrite::Add(..)])
                };
                solutions.extend(outer.into_iter().filter(keeps_layout));
            }
        }
        solutions
    }

    fn choice(&mut self, choice: &Choice, from: OriginId, now: &Evaluated, wish: &Wish) -> Vec<Solution> {
        if let Choice::Condition { span: Some(span), .. } = choice {
            self.hop(Hop::Written(span.clone()), wish);
        }
        let wanted = Wish::Be(wish.applied_to(&now.partial()));
        if let Choice::Default(given) = choice {
            // Where the default stays, the edit is for one caller or one entry alone.
            let mut solutions = self.origin(given.origin, given, &wanted);
            solutions.extend(self.indirectly(|solver| solver.origin(from, now, wish)));
            return solutions;
        }
        let taken = self.origin(from, now, wish);
        match choice {
            Choice::Condition { by, other: Some(other), .. } => {
                let flipped = self.evaluator.truth_of(by).map(|holds| Value::Bool(!holds));
                let instead = match flipped {
                    Ok(flipped) if wish.is_granted_by(other) => self.other(by, flipped),
                    // `var.size > 0 ? var.size : null` takes the other result once that has a value.
                    _ if now.partial().is_empty() => self.indirectly(|solver| solver.value(other, &wanted)),
                    _ => Vec::new(),
                };
                [instead, taken].concat()
            }
            Choice::Fallback(passed_over) => {
                let earlier = passed_over
                    .iter()
                    .flat_map(|it| self.indirectly(|solver| solver.origin(it.origin, it, &wanted)));
                [earlier.collect(), taken].concat()
            }
            Choice::Key(key) => {
                let fitting = match self.evaluator.origin(from) {
                    Origin::Part { of, .. } => {
                        of.members().iter().find(|member| wish.is_granted_by(&member.value))
                    }
                    _ => None,
                };
                [
                    fitting.map(|member| self.other(key, Value::string(&*member.name))).unwrap_or_default(),
                    taken,
                ]
                .concat()
            }
            _ => taken,
        }
    }

    /// `aws_kms_key.a.id` becomes `aws_kms_key.a.arn`, where that is the wanted value.
    fn other_attribute(&self, span: &Span, from: OriginId, wish: &Wish) -> Option<Rewrite> {
        let (Origin::Attribute { address, name: Some(name), .. }, Wish::Be(wanted @ Value::String(_))) =
            (self.evaluator.maker(from), wish)
        else {
            return None;
        };
        let (world, source) = (self.evaluator.world, self.evaluator.config.source(span));
        let source =
            source.strip_prefix("\"${").and_then(|inner| inner.strip_suffix("}\"")).unwrap_or(source);
        let object =
            source.strip_suffix(&**name).filter(|object| object.ends_with('.') && !wanted.is_empty())?;
        let has_it = |other: &&str| matches!(world.attribute(address, other, Moment::Stored), Sighting::Shown { value, .. } if value == wanted);
        let other =
            world.attribute_names(address)?.into_iter().filter(|other| *other != &**name).find(has_it)?;
        Some(Rewrite::Expression(span.clone(), format!("{object}{other}")))
    }

    /// The first written place on a value's way, which lies in the entry that gives it.
    fn first_span(&self, mut id: OriginId) -> Option<&'e Span> {
        loop {
            id = match self.evaluator.origin(id) {
                Origin::Constant(span, _)
                | Origin::Collection(span, _)
                | Origin::Body(span)
                | Origin::Reference(span, _) => return Some(span),
                Origin::Computed(made)
                    if matches!(made.operation, Operation::Other) && made.span.is_none() =>
                {
                    made.inputs.first()?.origin
                }
                Origin::Computed(made) => return made.span.as_ref(),
                Origin::Chosen(_, from) | Origin::Part { own: from, .. } => *from,
                _ => return None,
            };
        }
    }
}

/// One solution for each rank, made of that rank's solution for every part. None where a part has none.
fn together(parts: Vec<Vec<Solution>>) -> Vec<Solution> {
    if parts.iter().any(Vec::is_empty) {
        return Vec::new();
    }
    let of_rank = |rank: usize| {
        let mut solution = Solution::new();
        for rewrite in parts.iter().flat_map(|part| &part[rank.min(part.len() - 1)]) {
            if !solution.contains(rewrite) {
                solution.push(rewrite.clone());
            }
        }
        solution
    };
    (0..parts.iter().map(Vec::len).max().unwrap_or(0))
        .map(of_rank)
        .filter(|solution| !solution.is_empty())
        .collect()
}
