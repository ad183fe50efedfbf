//! Operators and string templates, as operations on values.

use bigdecimal::{BigDecimal, Zero};
use unicode_normalization::UnicodeNormalization;

use super::Evaluator;
use super::convert::equal;
use super::limits::{LONGEST_STRING, too_large};
use super::number::Number;
use super::origin::Operation;
use super::value::{Data, Evaluated, NoValue};
use crate::model::expr::Operator;
use crate::model::files::Span;

/// Terraform keeps every string in this normal form.
pub(super) fn normalised(text: String) -> Data {
    Data::string(if text.is_ascii() { text } else { text.nfc().collect() })
}

impl Evaluator<'_> {
    pub(super) fn apply(
        &self,
        span: Option<&Span>,
        operation: Operation,
        mut inputs: Vec<Evaluated>,
    ) -> Evaluated {
        let data = match operation {
            Operation::Call(function) => return self.run(span, function, inputs),
            Operation::Template => self.joined(&inputs),
            Operation::Not => self.truth_of(&inputs[0]).map(|flag| Data::Bool(!flag)),
            Operation::Negate => {
                self.number_of(&inputs[0]).and_then(|it| Number::new(-it.decimal())).map(Data::Number)
            }
            Operation::Binary(operator @ (Operator::And | Operator::Or)) => {
                self.logic(operator == Operator::Or, &mut inputs)
            }
            Operation::Binary(operator) => self.binary(operator, &inputs[0], &inputs[1]),
            Operation::Loop | Operation::Other => Err(NoValue::unresolved("it cannot be evaluated again")),
        };
        let value = self.computed(span, operation, inputs, data.unwrap_or_else(Data::Missing));
        // Whether a credential is set, or equals something, does not give it away.
        if matches!(value.data, Data::Bool(_)) {
            Evaluated { marks: value.marks.of_terraform(), ..value }
        } else {
            value
        }
    }

    fn joined(&self, parts: &[Evaluated]) -> Result<Data, NoValue> {
        let texts: Vec<_> = parts.iter().map(|part| self.text_of(part)).collect();
        if let Some(why) = NoValue::worst(texts.iter().filter_map(|text| text.as_ref().err())) {
            return Err(why.clone());
        }
        let length: usize = texts.iter().flatten().map(|text| text.len()).sum();
        if length > LONGEST_STRING {
            return Err(too_large());
        }
        self.spend(length / 16)?;
        Ok(normalised(texts.iter().flatten().map(|text| &**text).collect()))
    }

    /// An operand that is `decisive` settles the result, whatever the other is, and is its only input.
    fn logic(&self, decisive: bool, inputs: &mut Vec<Evaluated>) -> Result<Data, NoValue> {
        let truths: Vec<_> = inputs.iter().map(|input| self.truth_of(input)).collect();
        if let Some(at) = truths.iter().position(|truth| matches!(truth, Ok(flag) if *flag == decisive)) {
            let marks = inputs[1 - at].marks;
            *inputs = vec![inputs[at].clone().marked(marks)];
            return Ok(Data::Bool(decisive));
        }
        NoValue::worst(truths.iter().filter_map(|truth| truth.as_ref().err()))
            .cloned()
            .map_or(Ok(Data::Bool(!decisive)), Err)
    }

    fn binary(&self, operator: Operator, left: &Evaluated, right: &Evaluated) -> Result<Data, NoValue> {
        if let Some(why) = NoValue::worst(left.missing().into_iter().chain(right.missing())) {
            return Err(why.clone());
        }
        if matches!(operator, Operator::Equal | Operator::NotEqual) {
            self.spend(left.size().min(right.size()) / 8)?;
            let is_equal = match left.is_null() || right.is_null() {
                true => equal(left, right)?,
                false => equal(&self.force(left.clone()), &self.force(right.clone()))?,
            };
            return Ok(Data::Bool(is_equal == (operator == Operator::Equal)));
        }
        let (left, right) = (self.number_of(left)?, self.number_of(right)?);
        let (a, b): (&BigDecimal, &BigDecimal) = (left.decimal(), right.decimal());
        let result = match operator {
            Operator::Less => return Ok(Data::Bool(a < b)),
            Operator::LessOrEqual => return Ok(Data::Bool(a <= b)),
            Operator::Greater => return Ok(Data::Bool(a > b)),
            Operator::GreaterOrEqual => return Ok(Data::Bool(a >= b)),
            Operator::Divide | Operator::Modulo if b.is_zero() => {
                return Err(NoValue::unresolved("it divides by zero"));
            }
            Operator::Add => a + b,
            Operator::Subtract => a - b,
            Operator::Multiply => a * b,
            Operator::Divide => a / b,
            _ => a % b,
        };
        Number::new(result).map(Data::Number)
    }
}
