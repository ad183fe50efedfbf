//! Reads a file in HCL's JSON syntax, with spans.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::declarations::dynamic_block;
use super::{Declaration, SyntaxError, without_mark};
use crate::input::hcl;
use crate::model::Value;
use crate::model::config::{Argument, Block, Body};
use crate::model::expr::{Expr, ExprKind};
use crate::model::files::{FileId, Span};

const DEEPEST: usize = 64;

/// A JSON value, and the slice of the file that holds it.
struct Node<'t> {
    written: &'t str,
    shape: Shape<'t>,
}

enum Shape<'t> {
    Scalar(Value),
    Array(Vec<Node<'t>>),
    /// In order and with repeats, which both mean something here.
    Object(Vec<(Node<'t>, Node<'t>)>),
}

/// How the properties of an object are read.
#[derive(Clone, Copy, PartialEq)]
enum Content {
    /// Arguments whose strings are plain text.
    Constants,
    /// Arguments whose strings are templates.
    Arguments,
    /// The same, with a `lifecycle` block.
    Call,
    /// Arguments and nested blocks, by a provider's schema.
    Mixed,
}

struct Reader<'t> {
    text: &'t str,
    file: FileId,
}

pub(super) fn declarations(text: &str, file: FileId) -> Result<Vec<Declaration>, SyntaxError> {
    let reader = Reader { text, file };
    let mut found = Vec::new();
    reader.declarations(&reader.root()?, &mut found);
    Ok(found)
}

pub fn assignments(text: &str, file: FileId) -> Result<Body, SyntaxError> {
    let reader = Reader { text, file };
    Ok(reader.body(&reader.root()?, Content::Constants))
}

/// Any JSON value, as a constant.
pub fn document(text: &str, file: FileId) -> Result<Expr, SyntaxError> {
    let reader = Reader { text, file };
    Ok(reader.expression(&reader.parsed()?, Content::Constants))
}

impl<'t> Node<'t> {
    fn parse(raw: &'t RawValue, depth: usize) -> serde_json::Result<Self> {
        let written = raw.get();
        let inner = |raw| Node::parse(raw, depth + 1);
        let shape = if depth > DEEPEST {
            return Err(serde::de::Error::custom("nested too deeply"));
        } else if written.starts_with('{') {
            let Properties(properties) = serde_json::from_str(written)?;
            let pairs = properties.into_iter().map(|(key, value)| Ok((inner(key)?, inner(value)?)));
            Shape::Object(pairs.collect::<serde_json::Result<_>>()?)
        } else if written.starts_with('[') {
            let elements: Vec<&RawValue> = serde_json::from_str(written)?;
            Shape::Array(elements.into_iter().map(inner).collect::<Result<_, _>>()?)
        } else {
            Shape::Scalar(Value::from_json(written)?)
        };
        Ok(Self { written, shape })
    }

    fn name(&self) -> &str {
        if let Shape::Scalar(Value::String(name)) = &self.shape { name } else { "" }
    }

    /// The object itself, or those of an array: wherever a block may stand, so may a list of them.
    fn objects(&self) -> Vec<&Self> {
        match &self.shape {
            Shape::Object(_) => vec![self],
            Shape::Array(elements) => elements.iter().filter(|element| element.is_object()).collect(),
            Shape::Scalar(_) => Vec::new(),
        }
    }

    fn is_object(&self) -> bool {
        matches!(self.shape, Shape::Object(_))
    }

    /// Without comments, which are properties named `//`.
    fn properties(&self) -> impl Iterator<Item = &(Self, Self)> {
        let pairs = self.objects().into_iter().flat_map(|object| match &object.shape {
            Shape::Object(pairs) => &pairs[..],
            _ => &[],
        });
        pairs.filter(|(key, _)| key.name() != "//")
    }

    /// Without the schema this is a guess: see [`Body`].
    fn holds_blocks(&self) -> bool {
        match &self.shape {
            Shape::Array(elements) => !elements.is_empty() && elements.iter().all(Node::is_object),
            _ => self.properties().any(|(key, value)| key.name() == "dynamic" && !value.objects().is_empty()),
        }
    }
}

impl<'t> Reader<'t> {
    fn parsed(&self) -> Result<Node<'t>, SyntaxError> {
        let root = serde_json::from_str(without_mark(self.text)).and_then(|raw| Node::parse(raw, 0));
        root.map_err(|error| {
            let message = error.to_string();
            let cause = message.split(" at line ").next().unwrap_or_default().to_owned();
            SyntaxError { line: error.line().max(1), cause }
        })
    }

    fn root(&self) -> Result<Node<'t>, SyntaxError> {
        let root = self.parsed()?;
        match root.shape {
            Shape::Scalar(_) => Err(SyntaxError { line: 1, cause: "expected a JSON object".into() }),
            _ => Ok(root),
        }
    }

    fn span(&self, node: &Node) -> Span {
        let start = node.written.as_ptr().addr() - self.text.as_ptr().addr();
        Span { file: self.file, range: start..start + node.written.len() }
    }

    fn declarations(&self, parent: &Node, found: &mut Vec<Declaration>) {
        for (key, value) in parent.properties() {
            let (labels, content) = match key.name() {
                "terraform" => {
                    self.declarations(value, found);
                    continue;
                }
                "check" => {
                    value.properties().for_each(|(_, check)| self.declarations(check, found));
                    continue;
                }
                "resource" | "data" | "ephemeral" => (2, Content::Mixed),
                "provider" => (1, Content::Mixed),
                "action" => (2, Content::Mixed),
                "removed" => (0, Content::Mixed),
                "module" => (1, Content::Call),
                "output" => (1, Content::Arguments),
                "variable" | "backend" => (1, Content::Constants),
                _ => (0, Content::Arguments),
            };
            found.extend(self.blocks(key, value, labels, content));
        }
    }

    /// The blocks of type `keyword`, which lie `labels` objects deep in `value`.
    fn blocks(&self, keyword: &Node, value: &Node, labels: usize, content: Content) -> Vec<Declaration> {
        let mut level = vec![(Vec::new(), keyword, value)];
        for _ in 0..labels {
            let mut deeper = Vec::new();
            for (labels, _, value) in level {
                let labelled = |key: &Node| [&labels[..], &[key.name().to_owned()]].concat();
                deeper.extend(value.properties().map(|(key, inner)| (labelled(key), key, inner)));
            }
            level = deeper;
        }
        let mut found = Vec::new();
        for (labels, header, value) in level {
            for object in value.objects() {
                let block = Block {
                    name: keyword.name().to_owned(),
                    header: Some(self.span(header)),
                    span: Some(self.span(object)),
                    body: self.body(object, content),
                    ..Block::default()
                };
                found.push(Declaration { labels: labels.clone(), block });
            }
        }
        found
    }

    fn body(&self, object: &Node, content: Content) -> Body {
        let mut body = Body::default();
        for (key, value) in object.properties() {
            let labels = match key.name() {
                "lifecycle" if content == Content::Call => Some(0),
                _ if content != Content::Mixed || value.objects().is_empty() => None,
                "dynamic" | "provisioner" => Some(1),
                "lifecycle" | "connection" => Some(0),
                "content" if object.properties().any(|(key, _)| key.name() == "for_each") => Some(0),
                "for_each" => None,
                _ => value.holds_blocks().then_some(0),
            };
            let Some(labels) = labels else {
                let (name, name_span) = (key.name().to_owned(), Some(self.span(key)));
                body.arguments.push(Argument { name, name_span, value: self.expression(value, content) });
                continue;
            };
            for Declaration { labels, block } in self.blocks(key, value, labels, content) {
                let generated = labels.first().filter(|_| block.name == "dynamic");
                body.blocks.push(if let Some(name) = generated { dynamic_block(name, block) } else { block });
            }
        }
        body
    }

    fn expression(&self, node: &Node, content: Content) -> Expr {
        let inner = |node| self.expression(node, content);
        let kind = match &node.shape {
            Shape::Array(elements) => ExprKind::List(elements.iter().map(inner).collect()),
            Shape::Object(pairs) => {
                ExprKind::Object(pairs.iter().map(|(key, value)| (inner(key), inner(value))).collect())
            }
            Shape::Scalar(Value::String(text))
                if content != Content::Constants && (text.contains("${") || text.contains("%{")) =>
            {
                self.template(node, text)
            }
            Shape::Scalar(Value::Number(_)) => {
                ExprKind::Literal(Value::Number(hcl::plain_number(node.written)))
            }
            Shape::Scalar(value) => ExprKind::Literal(value.clone()),
        };
        Expr { kind, span: Some(self.span(node)) }
    }

    fn template(&self, node: &Node, text: &str) -> ExprKind {
        let (start, offsets) = (self.span(node).range.start, written_offsets(node.written, text));
        let place = |offset: usize| start + offsets.get(offset).copied().unwrap_or_default();
        let parsed = hcl::template(text, &|range| Span {
            file: self.file,
            range: place(range.start)..place(range.end),
        });
        parsed.map_or(ExprKind::Opaque(Vec::new()), |template| template.kind)
    }
}

/// For each byte of a decoded string, and for its end, the offset in the string as it is written.
fn written_offsets(written: &str, decoded: &str) -> Vec<usize> {
    let mut offsets = Vec::with_capacity(decoded.len() + 1);
    let mut at = 1;
    for c in decoded.chars() {
        offsets.extend(std::iter::repeat_n(at, c.len_utf8()));
        at += match written.as_bytes().get(at..at + 2) {
            Some(b"\\u") => 6 * c.len_utf16(),
            Some([b'\\', _]) => 2,
            _ => c.len_utf8(),
        };
    }
    offsets.push(at);
    offsets
}

struct Properties<'t>(Vec<(&'t RawValue, &'t RawValue)>);

impl<'t> Deserialize<'t> for Properties<'t> {
    fn deserialize<D: Deserializer<'t>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Properties(Vec::new()))
    }
}

impl<'t> Visitor<'t> for Properties<'t> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'t>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(property) = map.next_entry()? {
            self.0.push(property);
        }
        Ok(self)
    }
}
