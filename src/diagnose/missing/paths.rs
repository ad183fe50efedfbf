//! Finds the paths of an object that a pack lists without their indexes.

use crate::join::api::values::has_substance;
use crate::model::{AttrPath, Step, Value};

/// A pack's path, with the indexes of `path` where the two run together, and 0 in any other list.
pub fn beside(listed: &str, path: &AttrPath, attributes: &Value) -> AttrPath {
    let mut result = AttrPath::default();
    for name in listed.split('.') {
        match path.steps().get(result.len()).filter(|_| path.starts_with(&result)) {
            Some(Step::Index(index)) => result = result.element(*index),
            _ if matches!(attributes.at(&result), Value::List(_)) => result = result.element(0),
            _ => {}
        }
        result.push_name(name);
    }
    result
}

/// Where a pack's path is empty. A block that is not there has no empty attributes.
pub fn empty_at(attributes: &Value, listed: &str) -> Vec<AttrPath> {
    let steps: Vec<Step> = listed.split('.').map(|name| Step::Attr(name.into())).collect();
    let paths = holes(attributes, &steps, AttrPath::default()).into_iter().map(|hole| hole.path);
    paths.filter(|path| path.names().count() == steps.len()).collect()
}

/// Where a read comes up with nothing.
pub struct Hole {
    pub path: AttrPath,
    /// The read goes on to an element that is not there, which is an error.
    pub is_indexed: bool,
}

/// A name after a list is taken in every element, as a splat does.
pub fn holes(value: &Value, steps: &[Step], path: AttrPath) -> Vec<Hole> {
    let is_hidden = || value.any(&|part| matches!(part, Value::Unknown | Value::Withheld));
    let is_list = matches!(value, Value::List(_));
    // A list of nothing but loopback addresses is as good as empty.
    let is_blank = value.is_empty() || (is_list && steps.is_empty() && !has_substance(value) && !is_hidden());
    match steps {
        _ if is_blank && !path.is_empty() => {
            vec![Hole { path, is_indexed: is_list && matches!(steps, [Step::Index(_), ..]) }]
        }
        [] => Vec::new(),
        [Step::Index(index), rest @ ..] => match value.elements().get(*index) {
            Some(element) => holes(element, rest, path.element(*index)),
            None if is_list && !has_substance(value) && !is_hidden() => vec![Hole { path, is_indexed: true }],
            None => Vec::new(),
        },
        _ if is_list => {
            let elements = value.elements().iter().enumerate();
            elements.flat_map(|(index, element)| holes(element, steps, path.element(index))).collect()
        }
        [Step::Attr(name) | Step::Key(name), rest @ ..] => {
            value.member(name).map_or_else(Vec::new, |member| holes(member, rest, path.child(name)))
        }
    }
}
