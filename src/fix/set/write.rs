//! Turns what the evaluator asks for into edits of text, in the notation of the place.

use crate::eval::solve::{Holder, Hop, Rewrite};
use crate::fix::context::FixContext;
use crate::fix::text::syntax::{Item, Syntax, Written, indent, margin_at};
use crate::fix::text::{Container, Edit, yaml};
use crate::input::{data, hcl};
use crate::model::address::quote;
use crate::model::config::{Argument, Block, Configuration};
use crate::model::expr::{Expr, ExprKind};
use crate::model::files::{Notation, Span};
use crate::model::{Address, AttrPath, Value};

fn syntax(context: &FixContext, span: &Span, notation: Notation) -> Syntax {
    match (notation, context.syntax(span)) {
        (Notation::Json, _) | (Notation::Constant, Syntax::Json) => Syntax::PlainJson,
        (_, syntax) => syntax,
    }
}

/// Every block of every resource and module call that lies around `span`, the innermost last.
fn blocks_around<'c>(config: &'c Configuration, span: &Span) -> Vec<&'c Block> {
    let holds = |block: &&Block| {
        block.header.as_ref() == Some(span) || block.span.as_ref().is_some_and(|whole| whole.contains(span))
    };
    let modules = config.modules();
    let mut tops = modules.iter().flat_map(|(_, module)| {
        module.resources.values().map(|it| &it.block).chain(module.calls.values().map(|it| &it.block))
    });
    std::iter::successors(tops.find(holds), |block| block.body.blocks.iter().find(holds)).collect()
}

fn block_at<'c>(config: &'c Configuration, header: &Span) -> Option<&'c Block> {
    blocks_around(config, header).into_iter().rfind(|block| block.header.as_ref() == Some(header))
}

/// The list or the object that is written at `span`, with the place of each part.
fn collection(context: &FixContext, span: &Span, notation: Notation) -> Option<Expr> {
    let (text, source) = (&context.config.files[span.file].text, context.config.source(span));
    if notation != Notation::Yaml && syntax(context, span, notation) == Syntax::Native {
        return hcl::expression(source, &|range| Span {
            file: span.file,
            range: span.range.start + range.start..span.range.start + range.end,
        })
        .ok();
    }
    // Blanks in the place of all that comes before keep both the offsets and YAML's columns.
    let blanks: String =
        text[..span.range.start].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect();
    data::parse(if notation == Notation::Csv { return None } else { notation }, &(blanks + source), span.file)
        .ok()
}

/// Each element, or each member from its key to the end of its value.
fn entries(collection: &Expr) -> Option<Vec<Span>> {
    match &collection.kind {
        ExprKind::Object(members) => {
            members.iter().map(|(key, value)| key.span.as_ref()?.through(value.span.as_ref()?)).collect()
        }
        ExprKind::List(elements) => elements.iter().map(|element| element.span.clone()).collect(),
        _ => None,
    }
}

/// `path` of `address` is the argument that the rewrite is for.
pub fn edits(
    context: &FixContext,
    address: &Address,
    path: &AttrPath,
    rewrite: &Rewrite,
) -> Option<Vec<Edit>> {
    let config = context.config;
    let insert = |span: &Span, notation, name: Option<&String>, value: &Value| {
        let written = collection(context, span, notation)?;
        if notation == Notation::Yaml {
            return Some(vec![yaml::add(config, span, &entries(&written)?, name, value)]);
        }
        let text = Written::Source(syntax(context, span, notation).value(value));
        let item = name
            .map_or_else(|| Item::Element(text.clone()), |name| Item::Argument(name.clone(), text.clone()));
        Some(vec![Edit::Insert(Container::literal(config, &written)?, item)])
    };
    let add_blocks = |header: &Span, name: &str, blocks: &[Value]| {
        let into = Container::body(config, block_at(config, header)?)
            .filter(|_| context.syntax(header) == Syntax::Native)?;
        Some(
            blocks
                .iter()
                .map(|block| Edit::Insert(into.clone(), block_item(context, address, path, name, block)))
                .collect(),
        )
    };
    match rewrite {
        Rewrite::Set(span, notation, value) => {
            Some(vec![replace(context, span, &text_of(context, span, *notation, value)?, *notation)])
        }
        Rewrite::Expression(span, native) => expression(context, &Hop::Written(span.clone()), native),
        Rewrite::Add(Holder::Body(header), name, value) if makes_blocks(context, address, path, rewrite) => {
            add_blocks(
                header,
                name,
                if let Value::List(blocks) = value { blocks } else { std::slice::from_ref(value) },
            )
        }
        Rewrite::Add(Holder::Body(header), name, value) => {
            constant(context, &Hop::Absent(header.clone(), name.clone()), value)
        }
        Rewrite::Add(Holder::Collection(span, notation), name, value) => {
            insert(span, *notation, Some(name), value)
        }
        Rewrite::Append(span, notation, value) => insert(span, *notation, None, value),
        Rewrite::AddBlock(header, name, block) => add_blocks(header, name, std::slice::from_ref(block)),
        Rewrite::Drop(span, notation, inside) => {
            let entries = entries(&collection(context, span, *notation)?)?;
            let entry = entries.iter().find(|entry| entry.contains(inside))?;
            let is_last_element = entries.len() == 1 && config.source(span).starts_with('[');
            Some(vec![match notation {
                _ if is_last_element => Edit::Replace(span.clone(), "[]".into()),
                Notation::Yaml => yaml::remove(config, span, &entries, entry),
                _ => Edit::Remove(entry.clone()),
            }])
        }
        Rewrite::DropArgument(name) => {
            let mut arguments =
                blocks_around(config, name).into_iter().flat_map(|block| &block.body.arguments);
            Some(vec![Edit::Remove(
                arguments
                    .find(|argument| argument.name_span.as_ref() == Some(name))
                    .and_then(Argument::span)?,
            )])
        }
        Rewrite::DropBlock(header) => Some(vec![Edit::Remove(block_at(config, header)?.span.clone()?)]),
        Rewrite::Swap(holder, to, from) => {
            let whole = |inside: &Span| match holder {
                Holder::Body(_) => block_at(config, inside)?.span.clone(),
                Holder::Collection(span, notation) => entries(&collection(context, span, *notation)?)?
                    .into_iter()
                    .find(|entry| entry.contains(inside)),
            };
            Some(vec![Edit::Replace(whole(to)?, config.source(&whole(from)?).into())])
        }
    }
}

pub fn makes_blocks(context: &FixContext, address: &Address, path: &AttrPath, rewrite: &Rewrite) -> bool {
    match rewrite {
        Rewrite::AddBlock(..) => true,
        Rewrite::Add(Holder::Body(header), name, value) => {
            let is_in_resource = context
                .config
                .resource(address)
                .and_then(|it| it.block.span.as_ref())
                .is_some_and(|span| span.contains(header));
            is_in_resource && context.is_block_type(address, &up_to(path, name), value)
        }
        _ => false,
    }
}

/// `path` as far as the step `name`, which is added where it lacks one.
fn up_to(path: &AttrPath, name: &str) -> AttrPath {
    path.steps()
        .iter()
        .rposition(|step| step.name() == Some(name))
        .map_or_else(|| path.child(name), |at| path.prefix(at + 1))
}

fn block_item(context: &FixContext, address: &Address, path: &AttrPath, name: &str, block: &Value) -> Item {
    let (path, mut arguments, mut blocks) = (up_to(path, name), Vec::new(), Vec::new());
    for (name, value) in block.members() {
        match context.is_block_type(address, &path.child(name), value) {
            true => {
                let inner = if let Value::List(inner) = value { inner } else { std::slice::from_ref(value) };
                blocks.extend(inner.iter().map(|inner| block_item(context, address, &path, name, inner)));
            }
            false => arguments.push(Item::Argument(name.into(), Written::Value(value.clone()))),
        }
    }
    Item::Block(name.into(), [arguments, blocks].concat())
}

fn text_of(context: &FixContext, span: &Span, notation: Notation, value: &Value) -> Option<String> {
    let (old, file) = (context.config.source(span), &context.config.files[span.file]);
    let raw = |text: &str| text.replace("${", "$${").replace("%{", "%%{");
    Some(match (notation, value) {
        (Notation::Yaml, _) => yaml::value(old, value),
        (Notation::Text, _) => value.as_str()?.into(),
        (Notation::Csv, _) => match value.scalar_text()? {
            text if old.starts_with('"') || text.contains([',', '"', '\n']) => {
                format!("\"{}\"", text.replace('"', "\"\""))
            }
            text => text.into(),
        },
        (Notation::Template, _) if old.ends_with('\n') || !file.is_code() => raw(value.scalar_text()?),
        (Notation::Template, _) => quote(value.scalar_text()?).strip_prefix('"')?.strip_suffix('"')?.into(),
        (_, Value::String(text))
            if old.starts_with("<<")
                && text.ends_with('\n')
                && !text.lines().any(|line| line.trim() == "EOT") =>
        {
            format!("<<EOT\n{}EOT", raw(text))
        }
        // A number that is written as a string stays one.
        (_, Value::Number(text)) if old.starts_with('"') => quote(text),
        (_, Value::String(text))
            if !old.starts_with(['"', '<', 'n'])
                && text.parse::<i64>().is_ok_and(|number| number.to_string() == *text) =>
        {
            text.clone()
        }
        _ => syntax(context, span, notation).value(value),
    })
}

fn replace(context: &FixContext, span: &Span, text: &str, notation: Notation) -> Edit {
    let keeps_lines =
        matches!(notation, Notation::Text | Notation::Template | Notation::Csv) || text.starts_with("<<");
    let margin =
        if keeps_lines { "" } else { margin_at(&context.config.files[span.file].text, span.range.start) };
    Edit::Replace(span.clone(), indent(text, margin))
}

fn put(context: &FixContext, hop: &Hop, text: String) -> Option<Vec<Edit>> {
    Some(vec![match hop {
        Hop::Written(span) => replace(context, span, &text, Notation::Expression),
        Hop::Absent(header, name) => Edit::Insert(
            Container::body(context.config, block_at(context.config, header)?)?,
            Item::Argument(name.clone(), Written::Source(text)),
        ),
    }])
}

pub fn constant(context: &FixContext, hop: &Hop, value: &Value) -> Option<Vec<Edit>> {
    put(context, hop, context.syntax(hop.span()).value(value))
}

pub fn expression(context: &FixContext, hop: &Hop, native: &str) -> Option<Vec<Edit>> {
    put(context, hop, context.syntax(hop.span()).expression(native))
}

/// What stands at `hop` now, as a native operand on one line.
pub fn operand(context: &FixContext, hop: &Hop) -> Option<String> {
    let Hop::Written(span) = hop else { return Some("null".into()) };
    let source = context.config.source(span);
    let text = match context.syntax(span) {
        Syntax::Native if !source.contains('\n') => source.to_owned(),
        Syntax::Native => Syntax::Native.value(&collection(context, span, Notation::Expression)?.constant()?),
        _ => match Value::from_json(source).ok()? {
            Value::String(template) if template.contains("${") => {
                match template.strip_prefix("${").and_then(|it| it.strip_suffix('}')) {
                    Some(inner) if !inner.contains("${") => inner.to_owned(),
                    _ => (!template.contains(['"', '\\'])).then(|| format!("\"{template}\""))?,
                }
            }
            constant => Syntax::Native.value(&constant),
        },
    };
    (!text.contains('\n')).then_some(text)
}

pub fn is_computed(context: &FixContext, hop: &Hop) -> bool {
    match hop {
        Hop::Written(span) if context.syntax(span) == Syntax::Native => {
            collection(context, span, Notation::Expression).is_none_or(|expr| expr.constant().is_none())
        }
        Hop::Written(span) => context.config.source(span).contains("${"),
        Hop::Absent(..) => false,
    }
}
