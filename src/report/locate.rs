//! Turns a finding's place in the configuration into a file, a line and masked source text.

use std::ops::Range;

use super::Location;
use crate::model::config::{Configuration, Span};
use crate::model::{Finding, Map};
use crate::redact::Redactor;
use crate::support::paths::portable;

/// Characters of a long line that are kept on each side of the place.
const MARGIN: usize = 100;

pub struct Locator<'w> {
    config: &'w Configuration,
    redactor: &'w Redactor,
    files: Map<usize, FileIndex>,
    /// Many instances share a block.
    found: Map<Span, Location>,
}

struct FileIndex {
    line_starts: Vec<usize>,
    secret: Vec<Range<usize>>,
}

impl<'w> Locator<'w> {
    pub fn new(config: &'w Configuration, redactor: &'w Redactor) -> Self {
        Self { config, redactor, files: Map::default(), found: Map::default() }
    }

    pub fn locate(&mut self, finding: &Finding) -> Option<Location> {
        let (span, labelled) = self.span_of(finding)?;
        if !self.found.contains_key(span) {
            let location = self.at(span)?;
            self.found.insert(span.clone(), location);
        }
        let label = finding.label.as_deref().filter(|_| labelled).map(|label| self.redactor.text(label));
        Some(Location { label, ..self.found.get(span)?.clone() })
    }

    /// The span, and whether it is the one that the finding's label speaks of.
    fn span_of<'f>(&self, finding: &'f Finding) -> Option<(&'f Span, bool)>
    where
        'w: 'f,
    {
        if let Some(span) = &finding.span {
            return Some((span, true));
        }
        let resource = self.config.resource(finding.address.as_ref()?)?;
        let body = &resource.block.body;
        let nearest = finding
            .paths
            .iter()
            .find_map(|path| (1..=path.len()).rev().find_map(|len| body.setting(&path.prefix(len))?.span()));
        nearest
            .or(resource.block.header.as_ref())
            .map(|span| (span, nearest.is_some() || finding.paths.is_empty()))
    }

    fn at(&mut self, span: &Span) -> Option<Location> {
        let file = self.config.files.get(span.file)?;
        let index = self.files.entry(span.file).or_insert_with(|| {
            let first = file.text.len() - file.text.trim_start_matches('\u{feff}').len();
            let later = memchr::memchr_iter(b'\n', file.text.as_bytes()).map(|end| end + 1);
            FileIndex {
                line_starts: [first].into_iter().chain(later).collect(),
                secret: self.redactor.secret_ranges(file),
            }
        });
        let line = index.line_starts.partition_point(|&start| start <= span.range.start);
        let start = *index.line_starts.get(line.checked_sub(1)?)?;
        let end = start + file.text[start..].lines().next().unwrap_or_default().len();
        let place = span.range.start.min(end)..span.range.end.min(end);
        let column = |offset: usize| Some(file.text.get(start..offset)?.chars().count() + 1);
        let part = |range| self.redactor.source(file, &index.secret, range);
        Some(Location {
            file: self.redactor.text(&portable(&file.path)),
            line,
            column: column(place.start)?,
            end_column: column(place.end)?,
            source: [
                part(start..place.start).tail(MARGIN),
                part(place.clone()).head(MARGIN),
                part(place.end..end).head(MARGIN),
            ],
            label: None,
        })
    }
}
