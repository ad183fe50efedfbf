//! Lines in which a provider says that it was not allowed to do something. Some say so only in
//! their log, and tell Terraform that the object is gone.

use std::collections::VecDeque;
use std::sync::LazyLock;

use regex::Regex;

use super::provider::Message;
use crate::model::traffic::Denial;

/// The latest of each provider are kept.
const MOST: usize = 256;
/// Enough for a reason. A longer line is cut between words, so that a secret in it is still recognised.
const LONGEST: usize = 400;

static WORDS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new("[Ff]orbidden|[Uu]nauthorized|not authorized|(?:[Aa]ccess|[Pp]ermission) ?[Dd]enied").ok()
});

#[derive(Default)]
pub struct Denials(pub VecDeque<Denial>);

impl Denials {
    /// `line` is the message's first.
    pub fn read(&mut self, provider: &str, line: &str, message: &Message) {
        let end = line.as_bytes().get(..LONGEST).map(|start| memchr::memrchr(b' ', start).unwrap_or(0));
        let text = &line[..end.unwrap_or(line.len())];
        if !WORDS.as_ref().is_some_and(|words| words.is_match(text)) {
            return;
        }
        let fields = message.fields;
        let is_refresh = fields.plain("tf_rpc") == Some("ReadResource");
        let refreshed_type = fields.text("tf_resource_type").filter(|_| is_refresh);
        if self.0.len() == MOST {
            self.0.pop_front();
        }
        let (place, provider, text) = (message.place, provider.to_owned(), text.to_owned());
        self.0.push_back(Denial { place, provider, refreshed_type, text });
    }
}
