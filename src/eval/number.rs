//! Decimal numbers, exact up to a length that no configuration reaches.

use std::fmt;
use std::rc::Rc;

use bigdecimal::num_bigint::BigInt;
use bigdecimal::{BigDecimal, ToPrimitive};

use super::value::NoValue;

/// A quotient has 100 digits. With fewer kept, `1 / 3 * 3` rounds to 1, as it does in Terraform.
const KEPT_DIGITS: u64 = 90;
const LARGEST_EXPONENT: i64 = 400;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Number(Rc<BigDecimal>);

fn out_of_range() -> NoValue {
    NoValue::unresolved("a number is too large or too small for tfsleuth")
}

impl Number {
    pub fn new(value: BigDecimal) -> Result<Self, NoValue> {
        match value.fractional_digit_count() {
            0 if value.digits() <= KEPT_DIGITS => Ok(Self(Rc::new(value))),
            scale if scale.abs() > LARGEST_EXPONENT => Err(out_of_range()),
            scale if scale <= 0 && value.digits() > KEPT_DIGITS => Err(out_of_range()),
            _ => Ok(Self(Rc::new(value.with_prec(KEPT_DIGITS).normalized()))),
        }
    }

    pub fn parse(text: &str) -> Result<Self, NoValue> {
        if text.len() > 1000 || text.trim_start_matches(['+', '-']).eq_ignore_ascii_case("inf") {
            return Err(out_of_range());
        }
        let is_decimal =
            text.bytes().all(|byte| b"0123456789+-.eE".contains(&byte)) && text.parse::<f64>().is_ok();
        if !is_decimal {
            return Err(NoValue::error("a string is not a number"));
        }
        Self::new(text.parse().map_err(|_| out_of_range())?)
    }

    pub fn whole(value: impl Into<BigInt>) -> Self {
        Self(Rc::new(BigDecimal::from(value.into())))
    }

    pub fn from_float(value: f64) -> Result<Self, NoValue> {
        if value.is_finite() { Self::parse(&value.to_string()) } else { Err(out_of_range()) }
    }

    pub fn decimal(&self) -> &BigDecimal {
        &self.0
    }

    pub fn float(&self) -> f64 {
        self.to_string().parse().unwrap_or(f64::NAN)
    }

    pub fn integer(&self) -> Result<BigInt, NoValue> {
        match self.0.is_integer() {
            true => Ok(self.0.with_scale(0).into_bigint_and_scale().0),
            false => Err(NoValue::error("a number is not whole")),
        }
    }

    pub fn small(&self) -> Result<i64, NoValue> {
        self.integer()?.to_i64().ok_or_else(|| NoValue::error("a number is out of range"))
    }

    /// As Terraform writes it in a string. It prints some 150 digits of a fraction that does not end.
    pub fn text(&self) -> Result<String, NoValue> {
        match self.0.digits() > KEPT_DIGITS - 10 && !self.0.is_integer() {
            true => Err(NoValue::unresolved("a fraction that does not end is made a string")),
            false => Ok(self.to_string()),
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0.to_i64().filter(|_| self.0.is_integer()) {
            Some(whole) => write!(f, "{whole}"),
            None => f.write_str(&self.0.to_plain_string()),
        }
    }
}
