//! Builds the tree of a resource's body from its lines. It goes by brackets, since a paste may have
//! lost its indentation.

use std::borrow::Cow;

use anyhow::bail;

use super::heredoc::Heredoc;
use super::syntax::{self, Bracket, Item, Mark, Name, Node, Term, Token};
use super::{Line, header};
use crate::input::limits;
use crate::model::Value;

/// What GitHub Actions prints for a secret. Where one is a JSON document, each brace counts as secret.
const MASK: &str = "***";

pub struct Body {
    items: Vec<Item>,
    /// The values that are open, outermost first.
    open: Vec<OpenValue>,
    heredoc: Option<(Node, Heredoc)>,
    /// A list of outputs has no braces around it.
    has_braces: bool,
    are_braces_masked: bool,
    is_closed: bool,
}

struct OpenValue {
    node: Node,
    bracket: Bracket,
    items: Vec<Item>,
}

impl Body {
    /// `opening` is the resource's line from its brace on.
    pub fn of_resource(opening: &str) -> Self {
        let is_closed = opening.starts_with("{}");
        Self {
            has_braces: true,
            are_braces_masked: opening.starts_with(MASK),
            is_closed,
            ..Self::of_outputs()
        }
    }

    pub fn of_outputs() -> Self {
        Self {
            items: Vec::new(),
            open: Vec::new(),
            heredoc: None,
            has_braces: false,
            are_braces_masked: false,
            is_closed: false,
        }
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    fn is_nested(&self) -> bool {
        !self.open.is_empty() || self.heredoc.is_some()
    }

    /// Whether a line is the text of a heredoc, even if it looks like a log's or a document's.
    pub fn quotes(&self, line: &str) -> bool {
        self.heredoc.as_ref().is_some_and(|(_, heredoc)| line.starts_with(' ') || heredoc.is_unindented())
    }

    /// Returns false where the line is no part of a body.
    pub fn accept(&mut self, line: Line) -> anyhow::Result<bool> {
        if self.is_closed {
            return Ok(false);
        }
        if self.continue_heredoc(line) {
            return Ok(true);
        }
        let unmasked = self.unmasked(line.text);
        let line = Line { text: &unmasked, ..line };
        let (mark, content) = syntax::mark(line.text.trim());
        let is_taken = if content.is_empty() {
            true
        } else if let Some(comment) = content.strip_prefix('#') {
            let is_taken =
                header::parse(content, line.place).is_none() && (self.has_braces || self.is_nested());
            self.current().extend(syntax::comment(comment));
            is_taken
        } else if content.starts_with(['}', ']', ')']) {
            self.accept_closing(content, line)
        } else {
            self.accept_member(mark, content, line)
        };
        if self.open.len() > limits::NESTING {
            bail!(
                "line {}: values are nested deeper than the limit of {} levels",
                line.place.line.unwrap_or_default(),
                limits::NESTING
            );
        }
        Ok(is_taken)
    }

    pub fn finish(mut self) -> Vec<Item> {
        self.abandon_heredoc();
        while !self.open.is_empty() {
            self.abandon_innermost();
        }
        self.items
    }

    fn current(&mut self) -> &mut Vec<Item> {
        self.open.last_mut().map_or(&mut self.items, |open| &mut open.items)
    }

    fn unmasked<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let Some((before, after)) =
            text.rsplit_once(MASK).filter(|(_, after)| self.are_braces_masked && !after.contains('"'))
        else {
            return Cow::Borrowed(text);
        };
        Cow::Owned(match before.strip_suffix(MASK) {
            Some(before) => [before, "{}", after].concat(),
            // An unchanged element of a list opens the same way, but those are hidden.
            None if before.trim().is_empty() => [before, "}", after].concat(),
            None => [before, "{", after].concat(),
        })
    }

    fn continue_heredoc(&mut self, line: Line) -> bool {
        let Some((_, heredoc)) = &mut self.heredoc else { return false };
        if heredoc.is_left_by(line.text) {
            self.abandon_heredoc();
            return false;
        }
        match heredoc.closing(line.text) {
            None => heredoc.push(line),
            Some(rest) => {
                if let Some((mut node, heredoc)) = self.heredoc.take() {
                    let has_marks =
                        node.mark == Mark::Update && node.terms.is_empty() && !rest.contains("->");
                    node.terms.push(heredoc.finish(has_marks));
                    self.read_on(node, rest, line);
                }
            }
        }
        true
    }

    fn accept_closing(&mut self, content: &str, line: Line) -> bool {
        let Some((bracket, rest)) = closing(content) else { return false };
        match self.open.iter().rposition(|open| open.bracket == bracket) {
            Some(depth) => {
                while self.open.len() > depth + 1 {
                    self.abandon_innermost();
                }
                if let Some(node) = self.close_innermost() {
                    self.read_on(node, rest, line);
                }
            }
            None if bracket == Bracket::Brace && self.has_braces && rest.trim().is_empty() => {
                self.is_closed = true
            }
            None => return false,
        }
        true
    }

    fn accept_member(&mut self, mark: Mark, content: &str, line: Line) -> bool {
        let is_in_list = |body: &Self| body.open.last().is_some_and(|open| open.bracket != Bracket::Brace);
        let (name, rest) = match syntax::name(content) {
            Some(_) if header::opening(content).is_some() => return false,
            Some(named) => named,
            None if is_in_list(self) && (content.ends_with(',') || syntax::token(content).is_some()) => {
                (Name::Element, content)
            }
            None => match content
                .split_once(" = ")
                .filter(|_| self.open.iter().any(|open| open.bracket == Bracket::Json))
            {
                // Before 1.4 the keys of a JSON document have no quotes, whatever they hold.
                Some((key, rest)) => (Name::Attribute(key.trim_end().to_owned()), rest),
                None => return false,
            },
        };
        while !matches!(name, Name::Element) && is_in_list(self) {
            self.abandon_innermost();
        }
        self.read_on(Node { mark, name, ..Node::default() }, rest, line);
        true
    }

    /// Reads the rest of a line into `node`, which ends up complete, or open for the next lines.
    fn read_on(&mut self, mut node: Node, mut rest: &str, line: Line) {
        let outer_depth = self.open.len();
        let mut wants_value = node.terms.is_empty();
        loop {
            rest = rest.trim_start();
            if wants_value {
                let (token, after) = syntax::token(rest).unwrap_or_else(|| unreadable(rest));
                (rest, wants_value) = (after, false);
                match token {
                    Token::Term(term) => node.terms.push(term),
                    Token::Heredoc(delimiter) => {
                        node.forces_replacement |= is_forcing(rest);
                        self.heredoc =
                            Some((node, Heredoc::new(delimiter, name_column(line.text), line.returns)));
                        return;
                    }
                    Token::Open(bracket) => {
                        self.open.push(OpenValue {
                            node: std::mem::take(&mut node),
                            bracket,
                            items: Vec::new(),
                        });
                        if self.open.len() > limits::NESTING {
                            return;
                        }
                    }
                }
            } else if let Some(comment) = rest.strip_prefix('#') {
                let is_just_opened = node.terms.is_empty();
                let end = comment.find(['-', ')', '}', ']']).unwrap_or(comment.len());
                let owner =
                    self.open.last_mut().filter(|_| is_just_opened).map_or(&mut node, |open| &mut open.node);
                owner.forces_replacement |= is_forcing(&comment[..end]);
                rest = &comment[end..];
            } else if let Some(after) = rest.strip_prefix("->").filter(|_| node.terms.len() < 2) {
                (rest, wants_value) = (after, true);
            } else if let Some((_, after)) = closing(rest).filter(|_| self.open.len() > outer_depth) {
                self.add(node);
                node = self.close_innermost().unwrap_or_default();
                rest = after;
            } else if let Some(after) = rest.strip_prefix([',', ')']) {
                rest = after;
            } else if !rest.is_empty() && node.terms.is_empty() {
                wants_value = true;
            } else {
                // Whatever else follows a value is someone's annotation.
                node.forces_replacement |= is_forcing(rest);
                return self.add(node);
            }
        }
    }

    fn add(&mut self, node: Node) {
        if !node.terms.is_empty() {
            self.current().push(Item::Node(node));
        }
    }

    fn close_innermost(&mut self) -> Option<Node> {
        let OpenValue { mut node, bracket, items } = self.open.pop()?;
        node.terms.push(Term::Nested(bracket, items));
        Some(node)
    }

    /// Ends a value whose closing line is missing, and so perhaps more.
    fn abandon_innermost(&mut self) {
        self.current().push(Item::Hidden(usize::MAX));
        if let Some(node) = self.close_innermost() {
            self.add(node);
        }
    }

    fn abandon_heredoc(&mut self) {
        if let Some((mut node, _)) = self.heredoc.take() {
            node.terms.push(Term::Plain(Value::Withheld));
            self.add(node);
        }
    }
}

fn closing(text: &str) -> Option<(Bracket, &str)> {
    let pairs = [('}', Bracket::Brace), (']', Bracket::Square), (')', Bracket::Json)];
    pairs.into_iter().find_map(|(closer, bracket)| Some((bracket, text.strip_prefix(closer)?)))
}

fn is_forcing(comment: &str) -> bool {
    comment.contains("forces replacement") || comment.contains("force replacement")
}

/// A value that was masked or edited out reaches up to the next arrow or comment.
fn unreadable(text: &str) -> (Token, &str) {
    let end = text
        .match_indices(' ')
        .map(|(at, _)| at)
        .find(|at| text[*at..].starts_with(" ->") || text[*at..].starts_with(" # "));
    (Token::Term(Term::Plain(Value::Withheld)), &text[end.unwrap_or(text.len())..])
}

fn name_column(line: &str) -> usize {
    let (_, content) = syntax::mark(line.trim_start());
    line[..line.len() - content.len()].chars().count()
}
