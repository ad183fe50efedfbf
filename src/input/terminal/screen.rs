//! Sorts the lines of one terminal into entries, errors, panics and single lines.

use super::body::Body;
use super::diagnostic::{self, BoxPart, OpenDiagnostic};
use super::entry::Entry;
use super::panic::OpenPanic;
use super::run::Run;
use super::statement::Statement;
use super::{Line, indented, sides};
use crate::input::Loaded;
use crate::model::transcript::Failure;
use crate::model::{InputId, Place};

/// After so many lines of a log, a plan that has not gone on was cut short.
const MAX_LOG_LINES: usize = 5;

pub struct Screen {
    run: Run,
    entry: Option<Entry>,
    outputs: Option<Outputs>,
    diagnostic: Option<OpenDiagnostic>,
    panic: Option<OpenPanic>,
    /// The line before said "run the following command".
    follows_advice: bool,
    /// How many have passed since the last line of an entry.
    log_lines: usize,
    unread: Tally,
    headless: Tally,
    respaced: Tally,
}

/// Lines that have one flaw, for a single notice.
#[derive(Default)]
struct Tally {
    first: Option<usize>,
    count: usize,
}

impl Tally {
    fn add(&mut self, place: Place) {
        self.first = self.first.or(place.line);
        self.count += 1;
    }

    fn describe(&self, flaw: &str) -> Option<String> {
        let others = if self.count > 1 { format!(" and {} more", self.count - 1) } else { String::new() };
        Some(format!("line {}{others} {flaw}", self.first?))
    }
}

struct Outputs {
    body: Body,
    are_planned: bool,
}

impl Screen {
    pub fn new(input: InputId, unit: Option<String>) -> Self {
        Self {
            run: Run::new(input, unit),
            entry: None,
            outputs: None,
            diagnostic: None,
            panic: None,
            log_lines: 0,
            unread: Tally::default(),
            headless: Tally::default(),
            respaced: Tally::default(),
            follows_advice: false,
        }
    }

    pub fn run(&mut self) -> &mut Run {
        self.close_all();
        &mut self.run
    }

    pub fn claims(&self, line: &str) -> bool {
        // While a plan is being printed, a line is its unless it starts as a log's does.
        let is_listed =
            || !line.starts_with(|c: char| c.is_ascii_digit() || c == '{') && self.log_lines < MAX_LOG_LINES;
        (self.entry.is_some() || self.run.is_listing()) && is_listed() || self.quotes(line)
    }

    pub fn quotes(&self, line: &str) -> bool {
        let outputs = self.outputs.as_ref().map(|outputs| &outputs.body);
        self.entry.as_ref().and_then(Entry::open_body).or(outputs).is_some_and(|body| body.quotes(line))
    }

    /// Notes a line that went to the log.
    pub fn pass_over(&mut self) {
        self.log_lines += 1;
    }

    pub fn accept(&mut self, line: Line) -> anyhow::Result<bool> {
        let (_, content) = indented(line.text);
        if self.continue_values(line)? || self.continue_panic(content) || self.accept_box(line) {
            return Ok(true);
        }
        if content.is_empty() {
            return Ok(self.diagnostic.as_mut().is_some_and(|open| open.push_unboxed(line.text)));
        }
        if self.open_something(line) {
            return Ok(true);
        }
        let follows_advice = std::mem::replace(
            &mut self.follows_advice,
            content.starts_with("To perform exactly these actions"),
        );
        if let Some(statement) = Statement::parse(line.text, follows_advice) {
            // Progress from the other output stream may land in the middle of an entry.
            if matches!(statement, Statement::Progress(_))
                && self.entry.as_ref().and_then(Entry::open_body).is_some()
            {
                self.close_diagnostic()
            } else {
                self.close_all()
            }
            self.run.note_program(content);
            self.run.apply(statement, line.place);
            return Ok(true);
        }
        if self.diagnostic.as_mut().is_some_and(|open| open.push_unboxed(line.text)) {
            return Ok(true);
        }
        self.close_diagnostic();
        self.note_unread(line, content);
        Ok(false)
    }

    pub fn interrupt(&mut self, failure: Option<Place>) {
        if let Some(place) = failure {
            self.run.fail(Failure::Reported, place);
        }
        if self.diagnostic.as_ref().is_some_and(|open| !open.is_boxed()) {
            self.close_diagnostic();
        }
    }

    pub fn finish(mut self, loaded: &mut Loaded) {
        self.close_all();
        loaded.notices.extend(self.unread.describe(
            "inside a resource could not be read, so values may be missing; the text may have been wrapped or edited",
        ));
        loaded.notices.extend(self.headless.describe(
            "opened a resource with no `# ADDRESS` line above it, so the address lacks any module and instance key",
        ));
        loaded.notices.extend(self.respaced.describe(
            "opened a resource whose value changes in white space that plan text hides; \
             a line end stands in for it, and plan JSON would show the real one",
        ));
        self.run.finish(loaded);
    }

    fn continue_values(&mut self, line: Line) -> anyhow::Result<bool> {
        if let Some(entry) = &mut self.entry {
            let is_taken = entry.accept(line)?;
            if is_taken && !line.text.is_empty() {
                self.log_lines = 0;
            }
            if entry.is_complete() {
                self.close_entry();
            }
            return Ok(is_taken);
        }
        let Some(outputs) = &mut self.outputs else { return Ok(false) };
        let is_taken = outputs.body.accept(line)?;
        if !is_taken {
            self.close_outputs();
        }
        Ok(is_taken)
    }

    fn continue_panic(&mut self, content: &str) -> bool {
        let is_taken = self.panic.as_mut().is_some_and(|open| open.accept(content));
        if !is_taken {
            self.close_panic();
        }
        is_taken
    }

    fn accept_box(&mut self, line: Line) -> bool {
        let text = match diagnostic::box_part(line.text) {
            None => return false,
            Some(BoxPart::Edge) => {
                self.close_diagnostic();
                return true;
            }
            Some(BoxPart::Inside(text)) => text,
        };
        // A paste may have lost the edges between boxes.
        let opened = OpenDiagnostic::open(line.place, text, true);
        if opened.is_some() && self.diagnostic.as_ref().is_none_or(OpenDiagnostic::may_end) {
            self.close_diagnostic();
            self.diagnostic = opened;
            return true;
        }
        if let Some(open) = &mut self.diagnostic {
            open.join_box(indented(line.text).0);
        }
        // An error without a box has bars too, before the values that it quotes.
        self.diagnostic.as_mut().filter(|open| open.is_boxed()).map(|open| open.push(text)).is_some()
    }

    fn open_something(&mut self, line: Line) -> bool {
        let (indentation, content) = indented(line.text);
        let is_quoted = self.diagnostic.as_ref().is_some_and(|open| open.quotes(indentation));
        if is_quoted {
            return false;
        }
        if let Some(opened) = OpenDiagnostic::open(line.place, line.text, false) {
            self.close_all();
            self.diagnostic = Some(opened);
        } else if let Some(opened) = OpenPanic::open(line.place, content) {
            self.close_all();
            self.panic = Some(opened);
        } else if let Some(opened) = Entry::open(line, self.run.expects_legacy_entry()) {
            self.close_all();
            if !opened.has_header() {
                self.headless.add(line.place);
            }
            (self.entry, self.log_lines) = (Some(opened), 0);
        } else if matches!(content, "Changes to Outputs:" | "Outputs:") {
            self.close_all();
            self.outputs = Some(Outputs { body: Body::of_outputs(), are_planned: content != "Outputs:" });
            if content != "Outputs:" {
                self.run.begin_planned_outputs(line.place);
            }
        } else {
            return false;
        }
        true
    }

    fn note_unread(&mut self, line: Line, content: &str) {
        let is_markup = content.starts_with("```")
            || content.starts_with('<')
            || !content.contains(char::is_alphanumeric);
        if !is_markup && self.entry.as_mut().is_some_and(Entry::note_gap) {
            self.unread.add(line.place);
        }
    }

    fn close_all(&mut self) {
        self.close_entry();
        self.close_outputs();
        self.close_diagnostic();
        self.close_panic();
    }

    fn close_entry(&mut self) {
        if let Some(entry) = self.entry.take() {
            let place = entry.place();
            if entry.finish(&mut self.run) {
                self.respaced.add(place);
            }
        }
    }

    fn close_outputs(&mut self) {
        if let Some(Outputs { body, are_planned }) = self.outputs.take() {
            self.run.add_outputs(sides::split(body.finish()), are_planned);
        }
    }

    fn close_diagnostic(&mut self) {
        let Some(open) = self.diagnostic.take() else { return };
        if let Some(place) = open.reported_failure() {
            self.run.fail(Failure::Reported, place);
        }
        for diagnostic in open.finish() {
            self.run.add_diagnostic(diagnostic);
        }
    }

    fn close_panic(&mut self) {
        if let Some(panic) = self.panic.take().and_then(OpenPanic::finish) {
            self.run.add_panic(panic);
        }
    }
}
