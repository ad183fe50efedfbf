//! Functions on numbers.

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, RoundingMode, Signed, Zero};

use super::{Call, Outcome, invalid};
use crate::eval::number::Number;
use crate::eval::types::Type;
use crate::eval::value::{Data, ListKind, NoValue};

/// Terraform's own limit.
const LONGEST_RANGE: usize = 1024;

fn number(value: BigDecimal) -> Outcome {
    Number::new(value).map(Data::Number)
}

pub fn abs(call: &Call) -> Outcome {
    number(call.number(0)?.decimal().abs())
}

pub fn ceil(call: &Call) -> Outcome {
    number(call.number(0)?.decimal().with_scale_round(0, RoundingMode::Ceiling))
}

pub fn floor(call: &Call) -> Outcome {
    number(call.number(0)?.decimal().with_scale_round(0, RoundingMode::Floor))
}

pub fn signum(call: &Call) -> Outcome {
    number(call.number(0)?.integer()?.signum().into())
}

/// Terraform takes these two in binary floating point.
pub fn log(call: &Call) -> Outcome {
    Number::from_float(call.number(0)?.float().ln() / call.number(1)?.float().ln()).map(Data::Number)
}

pub fn pow(call: &Call) -> Outcome {
    Number::from_float(call.number(0)?.float().powf(call.number(1)?.float())).map(Data::Number)
}

pub fn extreme(call: &Call, pick: fn(Number, Number) -> Number) -> Outcome {
    (1..call.arguments.len())
        .try_fold(call.number(0)?, |so_far, position| Ok(pick(so_far, call.number(position)?)))
        .map(Data::Number)
}

pub fn sum(call: &Call) -> Outcome {
    let elements = call.arguments[0].elements();
    if elements.is_empty() {
        return invalid("the list is empty");
    }
    number(
        elements
            .iter()
            .map(|element| Ok(call.evaluator.number_of(element)?.decimal().clone()))
            .sum::<Result<_, NoValue>>()?,
    )
}

pub fn parseint(call: &Call) -> Outcome {
    let digits = call.arguments[0].as_str().filter(|text| !text.contains('_') && text.len() < 1000);
    match (digits, call.integer(1)?) {
        (Some(digits), base @ 2..=36)
            if let Some(value) = BigInt::parse_bytes(digits.as_bytes(), base as u32) =>
        {
            number(value.into())
        }
        (Some(_), 37..=62) => Err(NoValue::unresolved("tfsleuth reads no base above 36")),
        _ => invalid("the string is not a number in that base"),
    }
}

pub fn range(call: &Call) -> Outcome {
    let numbers: Vec<BigDecimal> = (0..call.arguments.len())
        .map(|at| Ok(call.number(at)?.decimal().clone()))
        .collect::<Result<_, NoValue>>()?;
    let towards = |start: &BigDecimal, end: &BigDecimal| BigDecimal::from(if end < start { -1 } else { 1 });
    let (mut next, end, step) = match &numbers[..] {
        [end] => (BigDecimal::zero(), end, towards(&BigDecimal::zero(), end)),
        [start, end] => (start.clone(), end, towards(start, end)),
        [start, end, step] if !step.is_zero() && (start == end || (end < start) == step.is_negative()) => {
            (start.clone(), end, step.clone())
        }
        _ => return invalid("the step does not lead to the end"),
    };
    let mut elements = Vec::new();
    while if step.is_negative() { next > *end } else { next < *end } {
        if elements.len() == LONGEST_RANGE {
            return invalid("it would have more than 1024 elements");
        }
        elements.push(number(next.clone())?.inherited());
        next += &step;
    }
    call.afford(elements.len())?;
    Ok(Data::list(ListKind::List(Type::Number), elements))
}
