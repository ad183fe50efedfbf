//! One resource of a plan or a state, from its header to its closing brace.

use super::body::Body;
use super::header::{self, Opening, Section};
use super::legacy::{self, FlatBody};
use super::run::Run;
use super::{Line, sides};
use crate::model::plan::Reason;
use crate::model::{Action, Attributes, Change, Object, Place, Value};

pub struct Entry {
    section: Section,
    change: Change,
    content: Content,
    has_header: bool,
}

enum Content {
    /// Only the header has come. Some summaries list nothing else.
    Awaited,
    Nested(Body),
    Flat(FlatBody),
}

impl Entry {
    pub fn open(line: Line, expects_legacy: bool) -> Option<Self> {
        let text = line.text.trim();
        if let Some((section, change)) = header::parse(text, line.place) {
            return Some(Self { section, change, content: Content::Awaited, has_header: true });
        }
        if let Some((section, change)) = legacy::header(text, line.place, expects_legacy) {
            return Some(Self {
                section,
                change,
                content: Content::Flat(FlatBody::default()),
                has_header: true,
            });
        }
        // An excerpt may start below the header.
        let opening = header::opening(text).filter(|opening| opening.action.is_some())?;
        let change = Change::new(opening.address.clone(), Action::NoOp, line.place);
        let mut entry =
            Self { section: Section::Unknown, change, content: Content::Awaited, has_header: false };
        entry.start_body(&opening);
        Some(entry)
    }

    /// Returns false where the line is no part of it.
    pub fn accept(&mut self, line: Line) -> anyhow::Result<bool> {
        let text = line.text.trim();
        match &mut self.content {
            Content::Nested(body) => body.accept(line),
            Content::Flat(body) => Ok(body.accept(text, self.section)),
            Content::Awaited => {
                let is_own =
                    |opening: &Opening| opening.address.local_name() == self.change.address.local_name();
                if let Some(opening) = header::opening(text).filter(is_own) {
                    self.start_body(&opening);
                    return Ok(true);
                }
                if header::annotate(&mut self.change, text) {
                    return Ok(true);
                }
                // An excerpt may go from the header straight to the lines that matter.
                let mut body = Body::of_resource("{");
                let is_member =
                    self.section == Section::Planned && text.contains(" = ") && body.accept(line)?;
                if is_member {
                    self.content = Content::Nested(body);
                    self.change.partial = true;
                }
                Ok(is_member)
            }
        }
    }

    pub fn open_body(&self) -> Option<&Body> {
        match &self.content {
            Content::Nested(body) if !body.is_closed() => Some(body),
            _ => None,
        }
    }

    pub fn place(&self) -> Place {
        self.change.place
    }

    /// Without one, its module and instance key are not known.
    pub fn has_header(&self) -> bool {
        self.has_header
    }

    pub fn is_complete(&self) -> bool {
        matches!(&self.content, Content::Nested(body) if body.is_closed())
    }

    /// Notes that a line could not be read. Returns whether it stood among this resource's values.
    pub fn note_gap(&mut self) -> bool {
        let is_inside = self.open_body().is_some();
        self.change.partial |= is_inside;
        is_inside
    }

    fn start_body(&mut self, opening: &Opening) {
        if let (Section::Unknown, Some(action)) = (self.section, opening.action) {
            (self.section, self.change.action) = (Section::Planned, action);
        }
        self.change.create_before_destroy = opening.create_before_destroy;
        self.content = Content::Nested(Body::of_resource(opening.rest));
    }

    /// Returns whether it is a destruction in which the white space of a value had to be guessed.
    pub fn finish(self, run: &mut Run) -> bool {
        let Self { section, mut change, content, .. } = self;
        let is_modern = !matches!(content, Content::Flat(_));
        let sides = match content {
            Content::Awaited => None,
            Content::Flat(body) => body.finish(change.action),
            Content::Nested(body) => {
                change.partial |= !body.is_closed();
                Some(sides::split(body.finish()))
            }
        };
        let has_values = sides.is_some();
        let guesses_spacing = sides.as_ref().is_some_and(|sides| sides.guesses_spacing);
        change.partial |= sides.as_ref().is_none_or(|sides| sides.is_partial);
        if let Some(sides) = sides {
            let side = |value: Value, exists: bool| {
                if exists { Attributes::new(value, sides.sensitive.clone()) } else { Attributes::default() }
            };
            change.before = side(sides.before, !matches!(change.action, Action::Create | Action::Read));
            change.after = side(sides.after, !matches!(change.action, Action::Delete | Action::Forget));
            (change.unindexed, change.inexact) = (sides.unindexed, sides.inexact);
            change.changed_unseen = sides.changed_unseen;
            if change.action == Action::Replace || change.action == Action::Forget {
                change.replace_paths = sides.forcing;
            }
        }
        let change_destroys = change.action.destroys();
        match section {
            Section::Planned => run.add_change(change, is_modern),
            Section::Drift => run.add_drift(change),
            Section::Deferred => run.add_deferred(change.address, change.place),
            Section::State if has_values => run.add_object(Object {
                deposed: change.deposed,
                tainted: change.reason == Some(Reason::Tainted),
                ..Object::new(change.address, change.after, change.place)
            }),
            Section::Unknown => run.add_unknown_change(),
            Section::State => {}
        }
        guesses_spacing && change_destroys
    }
}
