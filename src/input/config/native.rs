//! Reads a file in HCL's native syntax.

use hcl_edit::Span as _;
use hcl_edit::parser::{Error, parse_body};
use hcl_edit::structure as hcl;

use super::expression::{Lowering, dynamic_block};
use super::{Declaration, SyntaxError, without_mark};
use crate::model::config::{Argument, Block, Body};

/// Each repair costs another parse of the file.
const MOST_REPAIRS: usize = 40;

pub fn declarations(text: &str, file: usize) -> Result<Vec<Declaration>, SyntaxError> {
    lowered(text, file, |lowering, body| {
        let nested = |outer: &&hcl::Block| matches!(outer.ident.as_str(), "terraform" | "check");
        let inner = body.blocks().filter(nested).flat_map(|outer| outer.body.blocks());
        let declaration = |block: &hcl::Block| Declaration {
            labels: block.labels.iter().map(|label| label.as_str().to_owned()).collect(),
            block: lower_block(lowering, block),
        };
        body.blocks().filter(|block| !nested(block)).chain(inner).map(declaration).collect()
    })
}

pub fn assignments(text: &str, file: usize) -> Result<Body, SyntaxError> {
    lowered(text, file, lower_body)
}

fn lowered<T>(
    text: &str,
    file: usize,
    lower: impl Fn(&mut Lowering, &hcl::Body) -> T,
) -> Result<T, SyntaxError> {
    let source = without_mark(text);
    let mark = text.len() - source.len();
    let body = parse(source).map_err(|error| SyntaxError {
        line: error.location().line(),
        cause: error.message().replace('\n', " "),
    })?;
    Ok(lower(&mut Lowering::new(source, file, &|offset| offset + mark), &body))
}

/// hcl-edit refuses two things that Terraform takes. Both are patched in a copy of equal length.
fn parse(source: &str) -> Result<hcl::Body, Error> {
    parse_body(source).or_else(|first| {
        let mut patched = source.to_owned();
        let mut error = first.clone();
        for attempt in 0..MOST_REPAIRS {
            let at = error.location().offset();
            let repaired = if error.message().contains("redefined object key") {
                disguise_key(&mut patched, at, attempt)
            } else {
                join_conditional(&mut patched, at)
            };
            if repaired.is_none() {
                break;
            }
            match parse_body(&patched) {
                Ok(body) => return Ok(body),
                Err(next) => error = next,
            }
        }
        Err(first)
    })
}

/// Makes a repeated key differ. Keys are read from the original text, so the change goes no further.
fn disguise_key(text: &mut String, at: usize, attempt: usize) -> Option<()> {
    let at = at + text.get(at..)?.find(|c: char| c.is_ascii_alphanumeric())?;
    let letter = ('A'..='Z').cycle().nth(attempt)?;
    text.replace_range(at..=at, letter.encode_utf8(&mut [0; 4]));
    Some(())
}

/// Joins the next line that starts with `?` or `:` to the one before it.
fn join_conditional(text: &mut String, at: usize) -> Option<()> {
    let from = text.get(..at)?.trim_end().len();
    let (start, end) = text[from..].match_indices(['?', ':']).find_map(|(offset, _)| {
        let start = text[..from + offset].trim_end().len();
        text[start..from + offset].contains('\n').then_some((start, from + offset))
    })?;
    let previous_line = text[..start].rsplit('\n').next()?;
    let after_strings = previous_line.rsplit('"').next()?;
    let comment = after_strings.find('#').or(after_strings.find("//"));
    let start = start - comment.map_or(0, |offset| after_strings.len() - offset);
    text.replace_range(start..end, &" ".repeat(end - start));
    Some(())
}

fn lower_body(lowering: &mut Lowering, body: &hcl::Body) -> Body {
    let argument = |attribute: &hcl::Attribute| Argument {
        name: attribute.key.as_str().to_owned(),
        name_span: lowering.span(attribute.key.span()),
        value: lowering.expression(&attribute.value),
    };
    let arguments = body.attributes().map(argument).collect();
    Body { arguments, blocks: body.blocks().map(|block| lower_block(lowering, block)).collect() }
}

fn lower_block(lowering: &mut Lowering, block: &hcl::Block) -> Block {
    let keyword = block.ident.span();
    let last = block.labels.last().map_or(keyword.clone(), |label| label.span());
    let lowered = Block {
        name: block.ident.as_str().to_owned(),
        header: lowering.span(keyword.zip(last).map(|(keyword, last)| keyword.start..last.end)),
        span: lowering.span(block.span()),
        dynamic: None,
        body: lower_body(lowering, &block.body),
    };
    match &block.labels[..] {
        [label] if lowered.name == "dynamic" => dynamic_block(label.as_str(), lowered),
        _ => lowered,
    }
}
