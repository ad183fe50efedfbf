//! Go panic traces, as Terraform passes them on from a provider.

use crate::model::Place;
use crate::model::transcript::{Frame, Panic};

/// A runaway recursion prints many more, and the innermost tell the story.
const MAX_FRAMES: usize = 200;
/// A panic's message may run over some lines before the trace starts.
const MAX_MESSAGE_LINES: usize = 6;

pub struct OpenPanic {
    panic: Panic,
    goroutines: usize,
    message_lines: usize,
    /// Waits for its source line.
    function: Option<String>,
}

pub fn message(line: &str) -> Option<&str> {
    line.strip_prefix("panic: ").or_else(|| line.strip_prefix("fatal error: "))
}

impl OpenPanic {
    pub fn open(place: Place, line: &str) -> Option<Self> {
        let plugin =
            line.strip_prefix("Stack trace from the ").and_then(|rest| rest.strip_suffix(" plugin:"));
        let message = if plugin.is_some() { "" } else { message(line)? };
        let panic = Panic {
            place,
            plugin: plugin.map(str::to_owned),
            message: message.to_owned(),
            frames: Vec::new(),
        };
        Some(Self { panic, goroutines: 0, message_lines: 0, function: None })
    }

    /// Returns false where the line is no part of the trace.
    pub fn accept(&mut self, line: &str) -> bool {
        if let Some(message) = message(line).filter(|_| self.panic.message.is_empty()) {
            self.panic.message = message.to_owned();
        } else if line.starts_with("goroutine ") && line.ends_with(':') {
            self.goroutines += 1;
        } else if line.contains(".go:") || line.contains(".s:") {
            let source = line.split(" +0x").next().unwrap_or(line).to_owned();
            let function =
                self.function.take().filter(|_| self.goroutines <= 1 && self.panic.frames.len() < MAX_FRAMES);
            self.panic.frames.extend(function.map(|function| Frame { function, source }));
        } else if let Some(function) = function(line) {
            self.function = Some(function.to_owned());
        } else if !line.is_empty() && !line.starts_with("created by ") && !line.starts_with("...") {
            self.message_lines += 1;
            let is_error = line.starts_with("Error: ") || !line.starts_with(|c: char| c.is_ascii());
            return self.goroutines == 0
                && self.message_lines <= MAX_MESSAGE_LINES
                && !is_error
                && self.is_go(line);
        }
        true
    }

    /// Other programs say `fatal error:` too, and what follows them may be Terraform's.
    fn is_go(&self, line: &str) -> bool {
        self.panic.plugin.is_some()
            || ["[signal ", "panic: ", "runtime"].iter().any(|start| line.starts_with(start))
    }

    pub fn finish(self) -> Option<Panic> {
        let is_certain = self.panic.plugin.is_some() || self.goroutines > 0 || !self.panic.frames.is_empty();
        (is_certain
            || self.panic.message.starts_with("runtime error")
            || self.panic.message.starts_with("interface conversion"))
        .then_some(self.panic)
    }
}

/// `path/pkg.(*Type).Method(0x1, {0x2})` without its arguments.
fn function(line: &str) -> Option<&str> {
    let (name, _) = line.strip_suffix(')')?.rsplit_once('(')?;
    (!name.is_empty() && !name.contains(' ')).then_some(name)
}
