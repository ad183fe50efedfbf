//! The edits that could meet a need, from those that keep the most of what is written.

use super::needs::Need;
use super::{split, write};
use crate::eval::solve::{Hop, Rewrite};
use crate::fix::Part;
use crate::fix::context::FixContext;
use crate::model::Map;

/// Edits that lose no logic: a constant for a constant, a new entry, a new order, a call taken off.
pub fn exact(context: &FixContext, need: &Need) -> Vec<Part> {
    let part = |solution: &Vec<Rewrite>| {
        let edits: Option<Vec<_>> =
            solution.iter().map(|rewrite| write::edits(context, need.address, &need.path, rewrite)).collect();
        let is_block = |rewrite: &Rewrite| write::makes_blocks(context, need.address, &need.path, rewrite);
        let is_guess = solution.iter().any(is_block) && !context.is_argument(need.address, &need.path);
        let doubt = is_guess.then_some("without the provider's schema, the block's arguments are a guess");
        Some(Part::new(summary(context, need, solution.first()?.span()), edits?.concat()).doubting(doubt))
    };
    need.answer.solutions.iter().filter_map(part).collect()
}

fn summary(context: &FixContext, need: &Need, span: &crate::model::files::Span) -> String {
    format!("set `{}` to its real value in {}", need.path, context.file_name(span))
}

/// For each of `needs`, edits that put another expression in a place on the value's way.
pub fn by_hops(context: &FixContext, needs: &[&Need]) -> Vec<Vec<Part>> {
    let mut users: Map<&Hop, Vec<&Need>> = Map::default();
    for need in needs {
        need.answer.hops.iter().for_each(|hop| users.entry(hop).or_default().push(need));
    }
    let split = |(hop, users): (&&Hop, &Vec<&Need>)| {
        ((*hop).clone(), [split::by_key(context, hop, users), split::new_input(context, hop, users)])
    };
    let splits: Map<Hop, [Option<Part>; 2]> = users.iter().map(split).collect();
    let of_need = |need: &&Need| {
        let hops = || need.answer.hops.iter().rev();
        let respelled = hops().filter_map(|hop| {
            let call = format!(
                "{}({})",
                need.answer.respelling?,
                write::operand(context, hop).filter(|_| write::is_computed(context, hop))?
            );
            Some(Part::new(summary(context, need, hop.span()), write::expression(context, hop, &call)?))
        });
        let pinned = hops().filter(|hop| write::is_computed(context, hop)).filter_map(|hop| {
            let part =
                Part::new(summary(context, need, hop.span()), write::constant(context, hop, need.real()?)?);
            Some(part.doubting(Some("it puts a constant in the place of an expression")))
        });
        let splits = (0..2)
            .flat_map(|way| hops().map(move |hop| (hop, way)))
            .filter_map(|(hop, way)| splits[hop][way].clone());
        respelled.chain(pinned).chain(splits).collect()
    };
    needs.iter().map(of_need).collect()
}
