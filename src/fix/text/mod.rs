//! Edits of source text, and what a set of them makes of each file. Nothing here knows a finding.

mod align;
pub mod diff;
mod splice;
pub mod syntax;
pub mod yaml;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

pub use self::align::align;
use self::splice::Splicer;
use self::syntax::{Item, Written};
use crate::model::config::{Block, Configuration};
use crate::model::expr::{Expr, ExprKind};
use crate::model::files::{FileId, SourceFile, Span};
use crate::model::{AttrPath, Set};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Edit {
    Replace(Span, String),
    /// Takes out an argument, block, member or element, with its separator.
    Remove(Span),
    Insert(Container, Item),
    /// Entries for one resource end up in one list, whichever fixes they come from.
    Ignore(Container, Missing, AttrPath),
    /// A top-level block at the end of a native file, which need not exist yet.
    Append(PathBuf, Item),
}

/// What has to be made before a path can be listed in `ignore_changes`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Missing {
    Lifecycle,
    List,
    Nothing,
}

/// A block's body, an object or a list, from bracket to bracket.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Container {
    span: Span,
    is_body: bool,
    /// The end of the entry that a new one follows.
    last: Option<usize>,
}

/// A file before and after.
pub struct Patched<'c> {
    pub path: PathBuf,
    /// `None` for a new file.
    pub source: Option<&'c SourceFile>,
    pub text: String,
}

impl Container {
    pub fn body(config: &Configuration, block: &Block) -> Option<Self> {
        let (span, from) = match &block.dynamic {
            Some(dynamic) => dynamic.content.as_ref().map(|content| (content, content.range.start))?,
            None => {
                (block.span.as_ref()?, block.header.as_ref()?.range.end.max(block.span.as_ref()?.range.start))
            }
        };
        let open = from + config.files[span.file].text.get(from..span.range.end)?.find('{')?;
        let values = block.body.arguments.iter().filter_map(|argument| argument.value.span.as_ref());
        let own = values.filter(|value| value.file == span.file && span.range.contains(&value.range.start));
        let last =
            own.filter(|value| !config.source(value).contains('\n')).map(|value| value.range.end).max();
        Some(Self { span: Span { file: span.file, range: open..span.range.end }, is_body: true, last })
    }

    /// A list or object that is written out, and not wrapped in a template.
    pub fn literal(config: &Configuration, expr: &Expr) -> Option<Self> {
        let span = expr.span.clone().filter(|span| config.source(span).starts_with(['[', '{']))?;
        let last = expr.parts().last().and_then(|last| last.span.as_ref()).map(|last| last.range.end);
        matches!(expr.kind, ExprKind::List(_) | ExprKind::Object(_)).then_some(Self {
            span,
            is_body: false,
            last,
        })
    }
}

impl Edit {
    pub fn path<'e>(&'e self, config: &'e Configuration) -> Option<&'e Path> {
        if let Edit::Append(path, _) = self { Some(path) } else { Some(&self.file(config)?.path) }
    }
    /// The file that it changes, unless that is a new one.
    pub fn file<'c>(&self, config: &'c Configuration) -> Option<&'c SourceFile> {
        match self {
            Edit::Append(path, _) => config.files.find(path).map(|file| &config.files[file]),
            _ => self.span().map(|span| &config.files[span.file]),
        }
    }

    pub fn span(&self) -> Option<&Span> {
        match self {
            Edit::Replace(span, _) | Edit::Remove(span) => Some(span),
            Edit::Insert(into, _) | Edit::Ignore(into, ..) => Some(&into.span),
            Edit::Append(..) => None,
        }
    }

    /// What no other edit can have as well: a range of text, or an argument's name in a container.
    pub fn place(&self) -> Option<(&Span, Option<&str>)> {
        match self {
            Edit::Replace(span, _) | Edit::Remove(span) if !span.range.is_empty() => Some((span, None)),
            Edit::Insert(into, Item::Argument(name, _)) => Some((&into.span, Some(name))),
            _ => None,
        }
    }
}

impl Patched<'_> {
    pub fn before(&self) -> &str {
        self.source.map_or("", |source| &source.text)
    }
}

/// Applies the edits, each once however often it is given. `None` where two of them overlap.
pub fn apply<'c, 'e>(
    config: &'c Configuration,
    edits: impl IntoIterator<Item = &'e Edit>,
) -> Option<Vec<Patched<'c>>> {
    let mut seen = Set::default();
    let mut by_file: BTreeMap<&PathBuf, (Option<&SourceFile>, Vec<&Edit>)> = BTreeMap::new();
    for edit in edits.into_iter().filter(|edit| seen.insert(*edit)) {
        let source = edit.file(config);
        let path = if let Edit::Append(path, _) = edit { path } else { &source?.path };
        by_file.entry(path).or_insert((source, Vec::new())).1.push(edit);
    }
    let patch = |(path, (source, edits)): (&PathBuf, (Option<&'c SourceFile>, Vec<&Edit>))| {
        Some(Patched { path: path.clone(), source, text: patch_file(Splicer::new(source), &edits)? })
    };
    by_file.into_iter().map(patch).collect()
}

fn patch_file(mut splicer: Splicer, edits: &[&Edit]) -> Option<String> {
    let key = |container: &Container| container.span.range.start;
    let mut inserts: BTreeMap<usize, (&Container, Vec<Item>)> = BTreeMap::new();
    let mut ignores: BTreeMap<usize, (&Container, Missing, Vec<&AttrPath>)> = BTreeMap::new();
    for edit in edits {
        match edit {
            Edit::Replace(span, text) => splicer.replace(span.range.clone(), text),
            Edit::Remove(span) => splicer.remove(span.range.clone()),
            Edit::Append(_, item) => splicer.append(item),
            Edit::Insert(into, item) => {
                inserts.entry(key(into)).or_insert((into, Vec::new())).1.push(item.clone())
            }
            Edit::Ignore(into, missing, path) => {
                ignores.entry(key(into)).or_insert((into, *missing, Vec::new())).2.push(path);
            }
        }
    }
    for (at, (into, missing, paths)) in ignores {
        inserts.entry(at).or_insert((into, Vec::new())).1.extend(ignore_items(missing, &paths));
    }
    for (into, items) in inserts.values() {
        splicer.insert(into, items);
    }
    splicer.finish()
}

fn ignore_items(missing: Missing, paths: &[&AttrPath]) -> Vec<Item> {
    let covered =
        |path: &AttrPath| paths.iter().any(|other| other.len() < path.len() && path.starts_with(other));
    let entries = paths.iter().filter(|path| !covered(path)).map(|path| Written::Reference(path.to_string()));
    let list = |entries| Item::Argument("ignore_changes".into(), Written::List(entries));
    match missing {
        Missing::Nothing => entries.map(Item::Element).collect(),
        Missing::List => vec![list(entries.collect())],
        Missing::Lifecycle => vec![Item::Block("lifecycle".into(), vec![list(entries.collect())])],
    }
}

/// The text that accepted edits have claimed, so that a later fix cannot contradict them.
#[derive(Default)]
pub struct Claims<'e> {
    edits: Set<&'e Edit>,
    /// The end of each rewritten range, by file and start.
    ranges: BTreeMap<(FileId, usize), usize>,
    arguments: Set<(&'e Span, &'e str)>,
}

impl<'e> Claims<'e> {
    /// Takes all of the edits, or none if one of them clashes.
    pub fn take(&mut self, edits: impl Iterator<Item = &'e Edit> + Clone) -> bool {
        if edits.clone().any(|edit| !self.edits.contains(edit) && self.clashes(edit)) {
            return false;
        }
        for edit in edits {
            self.edits.insert(edit);
            match edit {
                Edit::Replace(span, _) | Edit::Remove(span) => {
                    self.ranges.insert((span.file, span.range.start), span.range.end);
                }
                Edit::Insert(into, Item::Argument(name, _)) => {
                    self.arguments.insert((&into.span, name));
                }
                _ => {}
            }
        }
        true
    }

    fn clashes(&self, edit: &Edit) -> bool {
        match edit {
            Edit::Replace(span, _) | Edit::Remove(span) => self.overlaps(span.file, &span.range),
            Edit::Insert(into, Item::Argument(name, _)) if self.arguments.contains(&(&into.span, name)) => {
                true
            }
            Edit::Insert(Container { span, .. }, _) => {
                self.overlaps(span.file, &(span.range.start..span.range.start + 1))
            }
            Edit::Ignore(..) | Edit::Append(..) => false,
        }
    }

    fn overlaps(&self, file: FileId, range: &Range<usize>) -> bool {
        let nearest = self.ranges.range((file, 0)..(file, range.end)).next_back();
        nearest.is_some_and(|(_, &end)| end > range.start)
    }
}
