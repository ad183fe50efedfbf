//! Which attributes the configuration reads, and whether it could do without each.

use std::cell::RefCell;

use crate::diagnose::Context;
use crate::eval::references::{Found, Read, References, Reliance, Standing};
use crate::model::Address;
use crate::model::address::module_prefix;
use crate::model::files::Span;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reader {
    Output(String),
    Provisioner,
    /// The address of its block.
    Resource(String),
}

pub struct Need<'w> {
    pub read: Read,
    pub reader: Reader,
    pub reliance: Reliance,
    pub span: Option<&'w Span>,
}

/// Calls `visit` with each read by a root output, a provisioner or another resource.
pub fn for_each<'w>(context: &Context<'w>, visit: &mut dyn FnMut(Need<'w>)) {
    let Some(config) = context.workspace.configuration() else { return };
    let reader = RefCell::new(Reader::Provisioner);
    let mut references = References::new(config, |found, reliance: Reliance| match found {
        Found::Attribute(read, expr) if !read.attribute.is_empty() => {
            visit(Need {
                read,
                reader: reader.borrow().clone(),
                reliance: reliance.max(Reliance::Guarded),
                span: expr.span.as_ref(),
            });
        }
        _ => {}
    });
    // An outline does not show whether a reference stands in a call.
    let reliance = if config.is_outline() { Reliance::Unclear } else { Reliance::Firm };
    for (name, output) in &config.root.outputs {
        reader.replace(Reader::Output(name.clone()));
        references.follow(&Standing::default(), &output.value.value, reliance);
    }
    for (path, module) in config.modules() {
        for (name, resource) in &module.resources {
            let block = format!("{}{name}", module_prefix(&path));
            // A block that may have no instances may read nothing.
            let may_be_absent = (resource.meta.repeats() || !path.is_empty())
                && context.workspace.instances(&block).is_empty();
            let Some(address) = block.parse::<Address>().ok().filter(|_| !may_be_absent) else { continue };
            let standing = Standing::in_resource(config, &address);
            reader.replace(Reader::Provisioner);
            resource
                .provisioners
                .iter()
                .for_each(|provisioner| references.follow_block(&standing, provisioner, reliance));
            reader.replace(Reader::Resource(block));
            references.follow_block(&standing, &resource.block, reliance);
        }
    }
}
