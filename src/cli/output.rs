//! Where reports, notices and errors go.

use std::io::{self, Write};
use std::path::PathBuf;

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use clap::{Args, ValueEnum};

use crate::publish::{Masked, Report, portable};
use crate::redact::Redactor;
use crate::report::{self, text::inert};

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

#[derive(Args)]
pub struct OutputArgs {
    /// The report's format
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Write the report to this file
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Format {
    fn write(self, report: &Report, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Format::Text => report::text::write(report, out),
            Format::Json => report::json::write(report, out),
        }
    }
}

impl OutputArgs {
    pub fn write(&self, report: &Report) -> Result<()> {
        report.notices.iter().for_each(notice);
        match (&self.output, self.format) {
            (Some(path), format) => {
                let failed = || format!("{}: cannot be written", portable(path));
                let mut file = anstream::StripStream::new(std::fs::File::create(path).with_context(failed)?);
                format.write(report, &mut file).with_context(failed)
            }
            (None, Format::Text) => {
                quiet_if_closed(Format::Text.write(report, &mut anstream::stdout().lock()))
            }
            (None, format) => quiet_if_closed(format.write(report, &mut io::stdout().lock())),
        }
    }
}

/// Prints to standard output, as it is.
pub fn print(bytes: &[u8]) -> Result<()> {
    let mut out = io::stdout().lock();
    quiet_if_closed(out.write_all(bytes).and_then(|()| out.flush()))
}

/// A reader such as `head` may leave early. That is no fault, and changes no exit code.
fn quiet_if_closed(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.context("standard output cannot be written"),
    }
}

pub fn notice(text: &Masked) {
    say(AnsiColor::Cyan, "notice", text);
}

pub fn error(error: &anyhow::Error) {
    say(AnsiColor::Red, "error", &Redactor::without_inputs().text(&format!("{error:#}")));
}

fn say(colour: AnsiColor, label: &str, text: &Masked) {
    let style = Style::new().bold().fg_color(Some(colour.into()));
    // With standard error closed, there is nowhere left to say that it is.
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", inert(text));
}
