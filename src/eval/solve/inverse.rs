//! Finds the input for which a function, an operator or a template gives a wanted result. Each guess is
//! tried by running the operation again.

use base64::prelude::{BASE64_STANDARD, Engine};
use bigdecimal::{BigDecimal, Zero};

use super::{Rewrite, Solution, Solver, Wish, is, together};
use crate::eval::number::Number;
use crate::eval::origin::{Choice, Computation, Operation, Origin};
use crate::eval::value::{Data, Evaluated};
use crate::input::data;
use crate::model::Value;
use crate::model::expr::Operator;
use crate::model::files::{FileId, Notation};

/// Whole numbers up to this are tried for an argument such as the last of `cidrsubnet`.
const LARGEST_TRIED: u32 = 256;
/// A fraction with more digits than this is no value that anyone would write.
const MOST_DECIMALS: i64 = 4;

impl Solver<'_, '_> {
    pub(super) fn computed(&mut self, made: &Computation, now: &Evaluated, wish: &Wish) -> Vec<Solution> {
        let mut solutions: Vec<Solution> = self.without_call(made, wish).into_iter().collect();
        match (made.operation, wish) {
            (Operation::Other, _) | (Operation::Binary(Operator::Equal | Operator::NotEqual), _) => {}
            (Operation::Loop, Wish::Gain(_) | Wish::Member(..) | Wish::Order(_))
                if self.copies_its_elements(now) =>
            {
                solutions.extend(self.origin(made.inputs[0].origin, &made.inputs[0], wish));
            }
            (Operation::Loop, _) => {}
            (_, Wish::Gain(_) | Wish::Member(..)) if made.reads_shape => {
                for input in made.inputs.iter().rev().filter(|input| input.partial().scalar_text().is_none())
                {
                    solutions.extend(self.origin(input.origin, input, wish));
                }
            }
            (Operation::Template, Wish::Be(wanted)) if let Some(wanted) = wanted.scalar_text() => {
                solutions.extend(self.by_pieces(made, wanted));
                solutions.extend(self.by_one_input(made, now, wish));
            }
            _ => solutions.extend(self.by_one_input(made, now, wish)),
        }
        solutions
    }

    fn by_one_input(&mut self, made: &Computation, now: &Evaluated, wish: &Wish) -> Vec<Solution> {
        let evaluator = self.evaluator;
        let is_literal = |input: &Evaluated| matches!(evaluator.origin(input.origin), Origin::Constant(..));
        // In `var.hours * 3600` the constant is a unit, and in `index + 10` it is the setting.
        let keeps_literals = matches!(made.operation, Operation::Binary(operator) if !matches!(operator, Operator::Add | Operator::Subtract))
            && !made.inputs.iter().all(is_literal);
        let mut positions: Vec<usize> =
            (0..made.inputs.len()).filter(|&at| !keeps_literals || !is_literal(&made.inputs[at])).collect();
        positions.sort_by_key(|&at| is_literal(&made.inputs[at]));
        let (now, wanted) = (now.partial(), wish.applied_to(&now.partial()));
        let mut solutions = Vec::new();
        for at in positions.into_iter().take(LARGEST_TRIED as usize) {
            let gives_it = |guess: &Value| {
                let mut inputs = made.inputs.clone();
                inputs[at] = Data::of(guess, false).inherited();
                wish.is_granted_by(&evaluator.apply(None, made.operation, inputs))
            };
            if let Some(guess) = guesses(made, at, &now, &wanted).into_iter().find(gives_it) {
                let inner = if matches!(wish, Wish::Order(_)) { Wish::Order(guess) } else { Wish::Be(guess) };
                solutions.extend(
                    self.value(&made.inputs[at], &inner).into_iter().filter(|solution| !solution.is_empty()),
                );
            }
        }
        solutions
    }

    /// Keeps a template's own text, and reads each interpolation off what stands between.
    fn by_pieces(&mut self, made: &Computation, mut wanted: &str) -> Vec<Solution> {
        let text_at = |at: usize| {
            let input = made.inputs.get(at)?;
            input.as_str().filter(|_| {
                matches!(self.evaluator.origin(input.origin), Origin::Constant(_, Notation::Template))
            })
        };
        let mut shares = Vec::new();
        for (at, input) in made.inputs.iter().enumerate() {
            let own = self.evaluator.text_of(input).ok();
            let length = match (text_at(at), text_at(at + 1)) {
                (Some(text), _) => wanted.starts_with(text).then_some(text.len()),
                (None, Some(last)) if at + 2 == made.inputs.len() => wanted.strip_suffix(last).map(str::len),
                (None, Some(next)) => own
                    .filter(|own| wanted.strip_prefix(&**own).is_some_and(|rest| rest.starts_with(next)))
                    .map(|own| own.len())
                    .or_else(|| wanted.find(next)),
                (None, None) if at + 1 == made.inputs.len() => Some(wanted.len()),
                (None, None) => own.filter(|own| wanted.starts_with(&**own)).map(|own| own.len()),
            };
            let Some((share, rest)) = length.map(|length| wanted.split_at(length)) else { return Vec::new() };
            shares.push((input, like(&input.partial(), share)));
            wanted = rest;
        }
        if !wanted.is_empty() {
            return Vec::new();
        }
        together(shares.into_iter().map(|(input, share)| self.value(input, &Wish::Be(share))).collect())
    }

    /// `sort(x)` becomes `x`, where that is the wanted value.
    fn without_call(&self, made: &Computation, wish: &Wish) -> Option<Solution> {
        let (Operation::Call(function), [argument], Some(span)) =
            (made.operation, &made.inputs[..], &made.span)
        else {
            return None;
        };
        let source = self.evaluator.config.source(span);
        let source = source
            .strip_prefix("\"${")
            .and_then(|inner| inner.strip_suffix("}\""))
            .filter(|inner| !inner.contains('\\'))
            .unwrap_or(source);
        let inner = source.strip_prefix(function.name)?.strip_prefix('(')?.strip_suffix(')')?;
        wish.is_granted_by(argument).then(|| vec![Rewrite::Expression(span.clone(), inner.trim().into())])
    }

    /// Whether a `for` gives each element as it is, as one that only filters does.
    fn copies_its_elements(&self, result: &Evaluated) -> bool {
        result.parts().all(|part| {
            let mut id = part.origin;
            while let Origin::Chosen(choice, from) = self.evaluator.origin(id) {
                if let Choice::Turn(element) = &**choice {
                    return is(element, &part.partial());
                }
                id = *from;
            }
            false
        })
    }
}

/// `text` in the type that `model` has.
fn like(model: &Value, text: &str) -> Value {
    match model {
        Value::Number(_) if Number::parse(text).is_ok() => Value::Number(text.into()),
        Value::Bool(_) if let Ok(flag) = text.parse() => Value::Bool(flag),
        _ => Value::string(text),
    }
}

/// Values for the input at `at` that might turn the result from `now` into `wanted`.
fn guesses(made: &Computation, at: usize, now: &Value, wanted: &Value) -> Vec<Value> {
    let input = made.inputs[at].partial();
    let mut guesses = Vec::new();
    if let Value::Bool(flag) = input {
        guesses.push(Value::Bool(!flag));
    }
    if let Some((own, (now, wanted))) = input.scalar_text().zip(now.scalar_text().zip(wanted.scalar_text())) {
        guesses.extend(by_arithmetic(own, now, wanted).into_iter().flatten());
        let shares = now.match_indices(own).take(LARGEST_TRIED as usize).filter_map(|(start, _)| {
            wanted.strip_prefix(&now[..start])?.strip_suffix(&now[start + own.len()..])
        });
        guesses.extend(shares.map(|share| like(&input, share)));
    }
    if let (Operation::Call(_), Some(text)) = (made.operation, wanted.as_str()) {
        guesses.extend(
            BASE64_STANDARD
                .decode(text)
                .ok()
                .and_then(|bytes| String::from_utf8(bytes).ok())
                .map(Value::String),
        );
        if matches!(input, Value::List(_) | Value::Object(_)) {
            guesses.extend(
                made.inputs[0]
                    .as_str()
                    .map(|separator| Value::List(text.split(separator).map(Value::string).collect())),
            );
            guesses.extend(
                wanted
                    .embedded_json()
                    .or_else(|| data::parse(Notation::Yaml, text, FileId::default()).ok()?.constant()),
            );
        }
    }
    if let (Some(separator), Value::List(elements), 1) = (made.inputs[0].as_str(), wanted, at) {
        guesses.push(Value::String(
            elements.iter().filter_map(Value::scalar_text).collect::<Vec<_>>().join(separator),
        ));
    }
    guesses.push(wanted.clone());
    if matches!((made.operation, &input), (Operation::Call(_), Value::Number(_))) {
        guesses.extend((0..=LARGEST_TRIED).map(|number| Value::Number(number.to_string())));
    }
    guesses
}

/// The operand that a sum, a difference, a product or a quotient would need.
fn by_arithmetic(own: &str, now: &str, wanted: &str) -> Option<Vec<Value>> {
    let [own, now, wanted] = [own, now, wanted].map(|text| Number::parse(text).ok());
    let (own, now, wanted) = (own?, now?, wanted?);
    let (own, now, wanted) = (own.decimal(), now.decimal(), wanted.decimal());
    let scaled = |by: &BigDecimal, over: &BigDecimal| (!over.is_zero()).then(|| own * by / over);
    let found =
        [Some(own + wanted - now), Some(own - wanted + now), scaled(wanted, now), scaled(now, wanted)];
    let short = found
        .into_iter()
        .flatten()
        .map(|number| number.normalized())
        .filter(|number| number.fractional_digit_count() <= MOST_DECIMALS);
    Some(
        short
            .filter_map(|number| Number::new(number).ok())
            .map(|number| Value::Number(number.to_string()))
            .collect(),
    )
}
