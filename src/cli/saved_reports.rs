//! Takes tfsleuth's own JSON reports as inputs.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::input_args::InputArgs;
use super::load::Loader;
use super::settings::Setup;
use crate::analysis::Analysis;
use crate::model::{Address, Document};
use crate::redact::Redactor;
use crate::report::{Command, Input, Masked, Part, Report, merge, parse_report};
use crate::support::paths::portable;

/// The stored reports among the inputs, and the report of all other inputs.
pub fn reports(mut loader: Loader, setup: &Setup, command: Command, args: &InputArgs) -> Result<Vec<Part>> {
    let mut parts = take(&mut loader, args)?;
    if parts.is_empty() || !loader.inputs.documents.is_empty() {
        let report = Analysis::new(loader.join(args)?, &setup.request(command, args)).into_report();
        let name = report.inputs.first().map(|input| input.name.clone()).unwrap_or_default();
        parts.push(Part::new(name, report));
    } else {
        parts[0].report.notices.extend(loader.inputs.notices.iter().map(|notice| plain(notice)));
    }
    // `explain` prints any report as it was made, but the findings of two commands do not add up.
    let wanted = if command == Command::Drift { command } else { parts[parts.len() - 1].report.command };
    match parts.iter().find(|part| part.report.command != wanted) {
        Some(odd) => bail!(
            "{}: is a report of `{}`, and cannot go into one of `{}`",
            odd.name,
            odd.report.command.name(),
            wanted.name()
        ),
        None => Ok(parts),
    }
}

/// The report that `--baseline` names, with the file's name.
pub fn baseline(path: &Path, args: &InputArgs) -> Result<(Masked, Report)> {
    let mut loader = Loader::default();
    loader.file(path, args).context("--baseline")?;
    let parts = take(&mut loader, args).context("--baseline")?;
    ensure!(
        !parts.is_empty() && parts.iter().all(|part| part.report.command == Command::Drift),
        "--baseline: {} is not a report that `tfsleuth drift --format json` wrote",
        portable(path)
    );
    Ok((plain(&portable(path)), merge(parts)))
}

fn plain(text: &str) -> Masked {
    Redactor::without_inputs().text(text)
}

fn take(loader: &mut Loader, args: &InputArgs) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    for document in
        loader.inputs.documents.extract_if(.., |document| matches!(document, Document::Report(..)))
    {
        let kind = document.kind();
        let Document::Report(input, text) = document else { continue };
        let name = &loader.inputs.names[input.0];
        let mut report = parse_report(&text).with_context(|| name.clone())?;
        loader.kinds[input.0].retain(|listed| *listed != kind);
        report.inputs.insert(0, Input { name: plain(name), kinds: vec![Masked::fixed(kind)] });
        narrow(&mut report, args);
        parts.push(Part::new(plain(name), report));
    }
    Ok(parts)
}

fn narrow(report: &mut Report, args: &InputArgs) {
    let matches = |address: &Masked| {
        address
            .parse::<Address>()
            .is_ok_and(|address| args.address.iter().any(|pattern| pattern.matches(&address)))
    };
    report.narrowed_to.extend(args.address.iter().map(|pattern| plain(&pattern.to_string())));
    report.findings.retain(|finding| {
        args.address.is_empty()
            || finding.address.is_none()
            || [&finding.address, &finding.root, &finding.to].into_iter().flatten().any(matches)
    });
}
