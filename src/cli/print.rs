//! Where reports, notices and errors go.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};

use super::settings::Setup;
use crate::output::{self, text::inert};
use crate::redact::Redactor;
use crate::report::{Masked, Report, withhold_values};
use crate::support::paths::portable;

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Markdown,
    Html,
    Sarif,
    Junit,
    Github,
    Gitlab,
}

#[derive(Args)]
pub struct OutputArgs {
    /// The report's format
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Write the report to this file
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also write the report in this format to this file, as in sarif=plan.sarif [repeatable]
    #[arg(long, value_name = "FORMAT=FILE", value_parser = format_and_file)]
    also: Vec<(Format, PathBuf)>,
    /// Show no value and no source line, for a report that is posted in public
    #[arg(long)]
    no_values: bool,
}

impl Format {
    fn write(self, report: &Report, out: &mut dyn Write) -> io::Result<()> {
        match self {
            Format::Text => output::text::write(report, out),
            Format::Json => output::json::write(report, out),
            Format::Markdown => output::markdown::write(report, out),
            Format::Html => output::html::write(report, out),
            Format::Sarif => output::sarif::write(report, out),
            Format::Junit => output::junit::write(report, out),
            Format::Github => output::github::write(report, out),
            Format::Gitlab => output::gitlab::write(report, out),
        }
    }
}

/// `FORMAT=FILE`.
fn format_and_file(text: &str) -> Result<(Format, PathBuf), String> {
    let parts = text.split_once('=').filter(|(_, file)| !matches!(*file, "" | "-"));
    let (format, file) = parts.ok_or("write a format and a file, as in json=report.json")?;
    let names = Format::value_variants().iter().filter_map(Format::to_possible_value);
    let names: Vec<String> = names.map(|value| value.get_name().to_owned()).collect();
    let format =
        Format::from_str(format, false).map_err(|_| format!("the formats are {}", names.join(", ")))?;
    Ok((format, file.into()))
}

impl OutputArgs {
    /// Writes the notices, and the report in every format that was asked for.
    pub fn write(&self, report: &mut Report, setup: &Setup) -> Result<()> {
        if self.no_values || setup.settings.no_values {
            withhold_values(report);
        }
        report.notices.iter().for_each(notice);
        let output = self.output.as_deref().filter(|path| *path != Path::new("-"));
        let further = self.also.iter().map(|(format, path)| (*format, path.as_path()));
        let files: Vec<_> = output.map(|path| (self.format, path)).into_iter().chain(further).collect();
        // An earlier report may be read and then replaced.
        let inputs =
            report.inputs.iter().filter(|input| input.kinds.iter().any(|kind| kind.as_str() != "report"));
        refuse_overwriting(
            inputs.map(|input| &input.name).chain(&report.settings).map(Masked::as_str),
            files.iter().map(|(_, path)| *path),
        )?;
        for (format, path) in files {
            write_file(format, report, path)
                .with_context(|| format!("{}: cannot be written", portable(path)))?;
        }
        match (output, self.format) {
            (Some(_), _) => Ok(()),
            (None, Format::Text) => {
                quiet_if_closed(Format::Text.write(report, &mut anstream::stdout().lock()))
            }
            (None, format) => quiet_if_closed(format.write(report, &mut io::stdout().lock())),
        }
    }
}

fn write_file(format: Format, report: &Report, path: &Path) -> io::Result<()> {
    let mut bytes = Vec::new();
    format.write(report, &mut bytes)?;
    if format == Format::Text {
        bytes = anstream::adapter::strip_bytes(&bytes).into_vec();
    }
    std::fs::write(path, bytes)
}

/// A slip of the hand must not put a report in the place of a state, or of another report.
pub fn refuse_overwriting<'p>(
    read: impl Iterator<Item = &'p str> + Clone,
    paths: impl Iterator<Item = &'p Path>,
) -> Result<()> {
    let real = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    let mut written = Vec::new();
    for path in paths.filter(|path| path.is_file() || !path.exists()) {
        let (name, file) = (portable(path), real(path));
        ensure!(
            read.clone().all(|input| real(Path::new(input)) != file),
            "{name}: is an input of this run, and is not overwritten"
        );
        ensure!(!written.contains(&file), "{name}: is named for two reports");
        written.push(file);
    }
    Ok(())
}

/// Prints to standard output, as it is.
pub fn bytes(bytes: &[u8]) -> Result<()> {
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

pub fn say(colour: AnsiColor, label: &str, text: &Masked) {
    let style = Style::new().bold().fg_color(Some(colour.into()));
    // With standard error closed, there is nowhere left to say that it is.
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", inert(text));
}
