//! Reads a file in HCL's native syntax.

use super::Declaration;
use super::declarations::dynamic_block;
use crate::input::hcl::{self, LabelledBlock, Structure, SyntaxError};
use crate::model::config::{Block, Body};
use crate::model::files::FileId;

pub fn declarations(text: &str, file: FileId) -> Result<Vec<Declaration>, SyntaxError> {
    let mut found = Vec::new();
    for mut block in hcl::body(text, file)?.blocks {
        if matches!(block.keyword.as_str(), "terraform" | "check") {
            found.extend(block.body.blocks.drain(..).map(declaration));
        } else {
            found.push(declaration(block));
        }
    }
    Ok(found)
}

pub fn assignments(text: &str, file: FileId) -> Result<Body, SyntaxError> {
    hcl::body(text, file).map(body)
}

fn declaration(written: LabelledBlock) -> Declaration {
    let LabelledBlock { keyword, labels, header, span, body: inside } = written;
    Declaration {
        labels,
        block: Block { name: keyword, header, span, body: body(inside), ..Block::default() },
    }
}

fn body(written: Structure) -> Body {
    let nested = |Declaration { labels, block }| match &labels[..] {
        [label] if block.name == "dynamic" => dynamic_block(label, block),
        _ => block,
    };
    Body {
        arguments: written.arguments,
        blocks: written.blocks.into_iter().map(declaration).map(nested).collect(),
    }
}
