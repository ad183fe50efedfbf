//! Turns a finding's place in the configuration into a file, a line and masked source text.

use std::ops::Range;

use super::{Location, Source};
use crate::model::config::Configuration;
use crate::model::files::FileId;
use crate::model::files::Span;
use crate::model::{Finding, Map};
use crate::redact::Redactor;

/// Characters of a long line that are kept on each side of the place.
const MARGIN: usize = 100;

pub struct Locator<'w> {
    config: &'w Configuration,
    redactor: &'w Redactor,
    /// The bytes of each file that show a secret.
    secret: Map<FileId, Vec<Range<usize>>>,
    /// Many instances share a block.
    found: Map<Span, Location>,
}

pub fn source_of(config: &Configuration, span: &Span, redactor: &Redactor) -> Source {
    let file = &config.files[span.file];
    Source { file: redactor.file_name(&file.path), line: file.line_at(span.range.start).0 }
}

impl<'w> Locator<'w> {
    pub fn new(config: &'w Configuration, redactor: &'w Redactor) -> Self {
        Self { config, redactor, secret: Map::default(), found: Map::default() }
    }

    pub fn locate(&mut self, finding: &Finding) -> Option<Location> {
        let (mut span, labelled) = self.span_of(finding)?;
        let mut label = finding.label.clone().filter(|_| labelled);
        let (config, mut module_call) = (self.config, None);
        let is_installed = |span: &Span| config.files[span.file].is_installed;
        // Nobody edits an installed module, and a code host cannot show its lines.
        if is_installed(span) {
            let sources: Vec<&Span> =
                finding.comparisons.iter().flat_map(|it| &it.sources).map(|source| &source.span).collect();
            let call = finding.address.as_ref().and_then(|address| config.own_header(address));
            match sources
                .iter()
                .copied()
                .find(|span| !is_installed(span))
                .or(call.filter(|_| sources.is_empty()))
            {
                Some(own) => {
                    let (what, place) =
                        (label.as_deref().unwrap_or("declared"), source_of(config, span, self.redactor));
                    label = Some(format!("{what} in the installed module, at {place}"));
                    span = own;
                }
                None => module_call = call.and_then(|call| self.at(call)).map(Box::new),
            }
        }
        if !self.found.contains_key(span) {
            let location = self.at(span)?;
            self.found.insert(span.clone(), location);
        }
        let label = label.map(|label| self.redactor.text(&label));
        Some(Location { label, module_call, ..self.found.get(span)?.clone() })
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
        let file = &self.config.files[span.file];
        let secret = self.secret.entry(span.file).or_insert_with(|| self.redactor.secret_ranges(file));
        let (line, start) = file.line_at(span.range.start);
        let end = start + file.text[start..].lines().next().unwrap_or_default().len();
        let place = span.range.start.min(end)..span.range.end.min(end);
        let column = |offset: usize| Some(file.text.get(start..offset)?.chars().count() + 1);
        let part = |range| self.redactor.source(file, secret, range);
        Some(Location {
            file: self.redactor.file_name(&file.path),
            line,
            column: column(place.start)?,
            end_column: column(place.end)?,
            source: [
                part(start..place.start).tail(MARGIN),
                part(place.clone()).head(MARGIN),
                part(place.end..end).head(MARGIN),
            ],
            label: None,
            module_call: None,
        })
    }
}
