//! When two values count as one. Sources differ in what they keep: a flat state has a number as
//! its text, and the legacy provider SDK stores `""`, `0` or `false` for null.

use crate::model::Value;

/// Equal, with a number or boolean equal to its text.
pub(super) fn same_scalar(one: &Value, other: &Value) -> bool {
    one == other || one.scalar_text().is_some_and(|text| other.scalar_text() == Some(text))
}

pub(super) fn member<'v>(object: &'v Value, name: &str) -> &'v Value {
    object.member(name).unwrap_or(&Value::Null)
}

/// Equal but for null against empty, and for parts of `after` that are not known yet.
pub fn compatible(before: &Value, after: &Value) -> bool {
    match (before, after) {
        (_, Value::Unknown) => true,
        (Value::Object(_), Value::Object(_)) => {
            before.members().all(|(name, old)| compatible(old, member(after, name)))
                && after
                    .members()
                    .all(|(name, new)| before.member(name).is_some() || compatible(&Value::Null, new))
        }
        (Value::List(old), Value::List(new)) => {
            old.len() == new.len() && old.iter().zip(new).all(|(old, new)| compatible(old, new))
        }
        _ => {
            same_scalar(before, after)
                || (before.is_zero() && after.is_empty())
                || (before.is_empty() && after.is_zero())
        }
    }
}

/// [`compatible`], where `other` is wholly shown, and null is only null.
pub fn same(one: &Value, other: &Value) -> bool {
    let is_hidden = other.any(&|part| matches!(part, Value::Unknown | Value::Withheld));
    one.is_null() == other.is_null() && !is_hidden && compatible(one, other)
}

/// Whether `written` can be what a provider shows as `shown`, after it has filled in what was left
/// out and sorted its sets.
pub fn agrees(written: &Value, shown: &Value) -> bool {
    match (written, shown) {
        (Value::Null | Value::Unknown, _) | (_, Value::Unknown | Value::Withheld) => true,
        (Value::Object(_), Value::Object(_)) => {
            written.members().all(|(name, it)| agrees(it, member(shown, name)))
        }
        // A block that cannot be repeated is an object, not a list of one.
        (Value::List(one), Value::Object(_)) if one.len() == 1 => agrees(&one[0], shown),
        (Value::Object(_), Value::List(one)) if one.len() == 1 => agrees(written, &one[0]),
        (Value::List(written), Value::List(shown)) => {
            let in_place =
                |at: usize| written.get(at).zip(shown.get(at)).is_some_and(|(it, to)| agrees(it, to));
            written.iter().enumerate().all(|(at, it)| in_place(at) || shown.iter().any(|to| agrees(it, to)))
                && shown
                    .iter()
                    .enumerate()
                    .all(|(at, to)| in_place(at) || written.iter().any(|it| agrees(it, to)))
        }
        _ => compatible(written, shown),
    }
}

/// [`agrees`], where wanting nothing is granted only by having nothing.
pub fn grants(stored: &Value, wanted: &Value) -> bool {
    if wanted.is_empty() { stored.is_zero() } else { *stored != Value::Withheld && agrees(wanted, stored) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_relation_draws_its_own_line() {
        for (one, other, expected) in [
            ("1", r#""1""#, [true, true, true]),
            ("null", "[]", [true, false, true]),
            ("null", "5", [false, false, true]),
            ("[1, 2]", "[2, 1]", [false, false, true]),
            ("[1]", "[1, 2]", [false, false, false]),
            (r#"{"a": 1}"#, r#"{"a": 1, "b": 2}"#, [false, false, true]),
            (r#"[{"a": 1}]"#, r#"{"a": 1}"#, [false, false, true]),
            (r#""a""#, r#""A""#, [false, false, false]),
        ] {
            let (a, b) = (Value::from_json(one).unwrap(), Value::from_json(other).unwrap());
            assert_eq!([compatible(&a, &b), same(&a, &b), agrees(&a, &b)], expected, "{one} {other}");
        }
    }
}
