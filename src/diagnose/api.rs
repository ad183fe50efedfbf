//! What the provider's API said about one attribute.

use super::Context;
use super::stored;
use crate::join::Workspace;
use crate::join::api::{Answer, ApiView, Subject};
use crate::knowledge::Knowledge;
use crate::knowledge::api::ApiMapping;
use crate::model::{Address, AttrPath, Map, Place, Value};

pub enum ApiAnswer {
    /// A reply holds a value for it, here in the attribute's own terms.
    Has {
        value: Value,
        place: Place,
    },
    /// A whole reply about the object has nothing for it.
    Lacks {
        place: Place,
    },
    Unknown,
}

/// `wanted` is the value that the configuration asks for, where that is known.
pub fn answer(context: &Context, address: &Address, path: &AttrPath, wanted: &Value) -> ApiAnswer {
    match context.api.answer(address, path, wanted) {
        Answer::Had(value, reading) => ApiAnswer::Has { value, place: reading.place },
        Answer::Empty(reading) | Answer::Absent(reading) => ApiAnswer::Lacks { place: reading.place },
        Answer::Unknown => ApiAnswer::Unknown,
    }
}

/// Says so where a saved reply is about none of the objects, so that nobody takes it for compared.
pub fn notice(context: &Context) -> Option<String> {
    let unused = match (context.api.unmatched.len(), context.workspace.replies.len()) {
        (0, _) => return None,
        (1, 1) => "the API reply".to_owned(),
        (unmatched, all) => format!("{unmatched} of the {all} API replies"),
    };
    Some(format!(
        "{unused} could not be tied to any resource by an id, a name or another value, and went unused"
    ))
}

/// Ties a workspace's replies and logs to its objects. Without either, no object is even parsed.
pub fn view<'w>(workspace: &'w Workspace, knowledge: &'w Knowledge) -> ApiView<'w> {
    let has_traffic = workspace.logs.iter().any(|log| !log.exchanges.is_empty() || !log.dumps.is_empty());
    if workspace.replies.is_empty() && !has_traffic {
        return ApiView::default();
    }
    let mut by_type: Map<&str, Vec<&ApiMapping>> = Map::default();
    let subjects = stored::all(workspace).into_iter().map(|stored| {
        let type_name = stored.address.type_name();
        let mappings = by_type.entry(type_name).or_insert_with(|| {
            let packs = knowledge.packs_for_type(type_name, workspace.provider(stored.address));
            packs.into_iter().flat_map(|pack| &pack.api).filter(|mapping| mapping.is_for(type_name)).collect()
        });
        Subject { address: stored.address, attributes: stored.attributes.value(), mappings: mappings.clone() }
    });
    ApiView::join(subjects.collect(), &workspace.replies, &workspace.logs)
}
