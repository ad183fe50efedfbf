//! An API reply that was saved by itself.

use super::place::InputId;
use super::value::Value;

#[derive(Debug)]
pub struct SavedReply {
    pub input: InputId,
    /// Where it was saved with its headers.
    pub status: Option<u16>,
    pub content: ReplyContent,
}

#[derive(Debug)]
pub enum ReplyContent {
    /// JSON, or XML in the same terms.
    Data(Value),
    /// A web page, where the API's answer should be.
    Html { title: Option<String>, text: String },
}
