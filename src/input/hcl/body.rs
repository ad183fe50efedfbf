//! Arguments and blocks.

use super::Parsed;
use super::scanner::Parser;
use crate::model::Set;
use crate::model::config::Argument;
use crate::model::files::Span;

/// A body as it is written, before any block has a meaning.
#[derive(Default)]
pub struct Structure {
    pub arguments: Vec<Argument>,
    pub blocks: Vec<LabelledBlock>,
}

pub struct LabelledBlock {
    pub keyword: String,
    pub labels: Vec<String>,
    pub header: Option<Span>,
    pub span: Option<Span>,
    pub body: Structure,
}

impl Parser<'_> {
    pub fn file(mut self) -> Parsed<Structure> {
        let body = self.body()?;
        if self.peek().is_empty() { Ok(body) } else { self.fail("expected an argument or a block") }
    }

    fn body(&mut self) -> Parsed<Structure> {
        let (mut body, mut names) = (Structure::default(), Set::default());
        loop {
            self.skip_lines();
            let start = self.start();
            let Some(name) = self.name() else { return Ok(body) };
            let name_span = self.span(start..self.at);
            if self.take("=") {
                if !names.insert(name) {
                    return self.fail("an argument is set twice");
                }
                body.arguments.push(Argument { name: name.into(), name_span, value: self.expression()? });
            } else {
                body.blocks.push(self.block(name, start)?);
            }
            if !self.peek().is_empty() && !self.peek().starts_with(['\n', '}']) {
                return self.fail("expected the end of the line");
            }
        }
    }

    fn block(&mut self, keyword: &str, start: usize) -> Parsed<LabelledBlock> {
        let mut labels = Vec::new();
        while !self.peek().starts_with('{') {
            let label = match self.name() {
                Some(name) => Some(name.to_owned()),
                None if self.peek().starts_with('"') => self.quoted()?.text().map(str::to_owned),
                None => None,
            };
            match label {
                Some(label) => labels.push(label),
                None => return self.fail("expected `=`, a label or `{`"),
            }
        }
        let header = self.span(start..self.at);
        self.expect("{")?;
        let body = self.nested(Self::body)?;
        self.expect("}")?;
        Ok(LabelledBlock { keyword: keyword.into(), labels, header, span: self.span(start..self.at), body })
    }
}
