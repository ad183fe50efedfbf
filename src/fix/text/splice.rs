//! Splices text into one file, in that file's indentation and line ends.

use std::ops::Range;

use super::Container;
use super::align::align;
use super::syntax::{Item, Syntax, indent, line_start, margin_at};
use crate::model::files::SourceFile;

const BLANK: [char; 2] = [' ', '\t'];

pub struct Splicer<'t> {
    text: &'t str,
    syntax: Syntax,
    /// It is in native syntax, as `fmt` would leave it.
    is_aligned: bool,
    splices: Vec<(Range<usize>, String)>,
    appended: Vec<String>,
}

impl<'t> Splicer<'t> {
    /// `None` stands for a new file.
    pub fn new(source: Option<&'t SourceFile>) -> Self {
        let text = source.map_or("", |source| &source.text);
        let syntax = if source.is_some_and(SourceFile::is_json) { Syntax::Json } else { Syntax::Native };
        let is_aligned =
            syntax == Syntax::Native && source.is_none_or(SourceFile::is_code) && align(text) == text;
        Self { text, syntax, is_aligned, splices: Vec::new(), appended: Vec::new() }
    }

    pub fn replace(&mut self, range: Range<usize>, text: &str) {
        self.splices.push((range, text.to_owned()));
    }

    fn add(&mut self, at: usize, text: &str) {
        self.replace(at..at, text);
    }

    pub fn append(&mut self, item: &Item) {
        self.appended.push(self.printed(item, ""));
    }

    pub fn remove(&mut self, Range { mut start, mut end }: Range<usize>) {
        let text = self.text;
        let before = text[..start].trim_end();
        match text[end..].trim_start().strip_prefix(',') {
            Some(rest) => end = text.len() - rest.len(),
            None if self.syntax == Syntax::Json && before.ends_with(',') => {
                return self.replace(before.len() - 1..end, "");
            }
            // The last entry of a line takes the comma before it along.
            None if before.ends_with(',') && !self.starts_line(start) => {
                return self.replace(before.len() - 1..end, "");
            }
            None => {}
        }
        end = text.len() - text[end..].trim_start_matches(BLANK).len();
        if self.starts_line(start) && text[end..].starts_with(['\r', '\n']) {
            (start, end) = (line_start(text, start), self.next_line(end));
            // An empty line that set it apart goes with it.
            let above = line_start(text, start.saturating_sub(1));
            let ends_group = text[end..].trim_start_matches(BLANK).starts_with(['}', '\r', '\n']);
            if ends_group && text[above..start].trim().is_empty() {
                start = above;
            }
        }
        self.replace(start..end, "");
    }

    pub fn insert(&mut self, into: &Container, items: &[Item]) {
        match self.syntax {
            Syntax::Native if into.is_body => self.insert_in_body(into, items),
            Syntax::Native => self.insert_in_literal(into, items),
            _ => self.insert_in_json(&into.span.range, items),
        }
    }

    fn insert_in_body(&mut self, into: &Container, items: &[Item]) {
        let (open, close) = (into.span.range.start, into.span.range.end - 1);
        let outer = margin_at(self.text, open);
        let margin = self.inner_margin(open, close);
        let lines = |blocks: bool, gap: &str| -> String {
            let chosen = items.iter().filter(|item| matches!(item, Item::Block(..)) == blocks);
            chosen.map(|item| format!("{gap}{margin}{}\n", self.printed(item, &margin))).collect()
        };
        let (arguments, blocks) = (lines(false, ""), lines(true, "\n"));
        let inside = &self.text[open + 1..close];
        let content_end = open + 1 + inside.trim_end().len();
        if inside.trim().is_empty() {
            let body = arguments + &blocks;
            self.replace(open + 1..close, &format!("\n{}{outer}", body.trim_start_matches('\n')));
        } else if self.starts_line(close) {
            let after = into.last.unwrap_or_else(|| self.leading_arguments_end(open));
            self.add(self.next_line(after), &arguments);
            self.add(self.next_line(content_end), &blocks);
        } else {
            // A block on one line holds one argument at most, so it has to be opened up.
            self.replace(open + 1..close - inside.trim_start().len(), &format!("\n{margin}"));
            self.replace(content_end..close, &format!("\n{arguments}{blocks}{outer}"));
        }
    }

    /// `source`, `count` and `for_each` stay at the top of their block.
    fn leading_arguments_end(&self, open: usize) -> usize {
        let first = self.next_line(open);
        let line = self.text[first..].lines().next().unwrap_or_default();
        let is_meta = matches!(line.split('=').next().map(str::trim), Some("source" | "count" | "for_each"));
        if is_meta && line.ends_with(|c: char| c == '"' || c.is_ascii_digit()) { first } else { open }
    }

    fn insert_in_literal(&mut self, into: &Container, items: &[Item]) {
        let (open, close) = (into.span.range.start, into.span.range.end - 1);
        let is_list = self.text[open..].starts_with('[');
        if !self.starts_line(close) {
            let margin = margin_at(self.text, open);
            let printed = |item| Syntax::item_on_one_line(item).unwrap_or_else(|| self.printed(item, margin));
            let added = items.iter().map(printed).collect::<Vec<_>>().join(", ");
            return match into.last {
                Some(last) => self.add(last, &format!(", {added}")),
                None if is_list => self.add(open + 1, &added),
                None => self.add(open + 1, &format!(" {added} ")),
            };
        }
        if let Some(last) = into.last.filter(|&last| is_list && !self.comma_follows(last)) {
            self.add(last, ",");
        }
        let (margin, comma) = (self.inner_margin(open, close), if is_list { "," } else { "" });
        for item in items {
            self.add(
                line_start(self.text, close),
                &format!("{margin}{}{comma}\n", self.printed(item, &margin)),
            );
        }
    }

    fn insert_in_json(&mut self, range: &Range<usize>, items: &[Item]) {
        let (open, close) = (range.start, range.end - 1);
        let last = self.text[..close].trim_end().len();
        let margin = self.inner_margin(open, close);
        let spread = self.starts_line(close);
        for (position, item) in items.iter().enumerate() {
            let comma = if position == 0 && last == open + 1 { "" } else { "," };
            let added = if spread {
                format!("{comma}\n{margin}{}", self.printed(item, &margin))
            } else {
                let printed = self.syntax.item(item).replace(",\n", ", \n");
                let joined: String = printed.lines().map(str::trim_start).collect();
                format!("{comma}{}{joined}", if comma.is_empty() { "" } else { " " })
            };
            self.add(last, &added);
        }
    }

    fn printed(&self, item: &Item, margin: &str) -> String {
        let printed = self.syntax.item(item);
        indent(&if self.syntax == Syntax::Native { align(&printed) } else { printed }, margin)
    }

    /// The indentation of the first line inside the brackets, or else one step more than theirs.
    fn inner_margin(&self, open: usize, close: usize) -> String {
        let first = self.text.len() - self.text[self.next_line(open)..].trim_start().len();
        if first < close && self.starts_line(close) {
            return margin_at(self.text, first).to_owned();
        }
        format!("{}  ", margin_at(self.text, open))
    }

    fn starts_line(&self, at: usize) -> bool {
        self.text[..at].trim_end_matches(BLANK).ends_with('\n')
    }

    fn comma_follows(&self, at: usize) -> bool {
        let mut rest = self.text[at..].trim_start();
        while let Some(end) =
            [("/*", "*/"), ("#", "\n"), ("//", "\n")].iter().find(|(it, _)| rest.starts_with(it))
        {
            rest = rest.split_once(end.1).map_or("", |(_, after)| after.trim_start());
        }
        rest.starts_with(',')
    }

    /// The start of the next line, past a comment that opens at `at` and runs over several.
    fn next_line(&self, at: usize) -> usize {
        let mut rest = self.text[at..].trim_start_matches(['{', ' ', '\t']);
        while let Some((_, after)) = rest.strip_prefix("/*").and_then(|comment| comment.split_once("*/")) {
            rest = after.trim_start_matches(BLANK);
        }
        self.text.len() - rest.split_once('\n').map_or(0, |(_, after)| after.len())
    }

    /// `None` where two splices overlap.
    pub fn finish(mut self) -> Option<String> {
        let text = self.text;
        for (position, block) in std::mem::take(&mut self.appended).into_iter().enumerate() {
            let gap = match position {
                0 if text.is_empty() || text.ends_with("\n\n") || text.ends_with("\n\r\n") => "",
                0 if !text.ends_with('\n') => "\n\n",
                _ => "\n",
            };
            self.add(text.len(), &format!("{gap}{block}\n"));
        }
        self.splices.sort_by_key(|(range, _)| (range.start, range.end));
        let crlf = text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
        let (mut patched, mut done) = (String::with_capacity(text.len()), 0);
        for (range, new) in &self.splices {
            patched += text.get(done..range.start)?;
            patched += &if crlf { new.replace("\r\n", "\n").replace('\n', "\r\n") } else { new.clone() };
            done = range.end;
        }
        patched += &text[done..];
        // Aligning a file that was not aligned would touch lines that have nothing to do with the fix.
        Some(if self.is_aligned { align(&patched) } else { patched })
    }
}
