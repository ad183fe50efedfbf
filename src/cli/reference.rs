//! The commands that print something about tfsleuth itself.

use anyhow::{Context, Result};
use clap::CommandFactory;

use super::args::{Cli, SchemaKind};
use super::{Outcome, print};
use crate::model::Cause;
use crate::output::manual;

fn printed(text: impl AsRef<[u8]>) -> Result<Outcome> {
    print::bytes(text.as_ref()).map(|()| Outcome::Done)
}

pub fn causes(id: Option<&str>) -> Result<Outcome> {
    let Some(id) = id else {
        let lines = Cause::ALL.iter().map(|&cause| format!("{:<23} {}\n", cause.id(), manual::title(cause)));
        return printed(lines.collect::<String>());
    };
    let cause = Cause::from_id(id)
        .with_context(|| format!("there is no cause `{id}`; `tfsleuth causes` lists them"))?;
    printed(format!("{cause}\n\n{}\n", manual::page(cause)))
}

pub fn schema(kind: SchemaKind) -> Result<Outcome> {
    let schema = match kind {
        SchemaKind::Report => schemars::schema_for!(crate::report::Report),
        SchemaKind::Settings => schemars::schema_for!(crate::gate::Settings),
        SchemaKind::Pack => schemars::schema_for!(crate::knowledge::Pack),
    };
    printed(serde_json::to_string_pretty(&schema)? + "\n")
}

pub fn completions(shell: clap_complete::Shell) -> Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "tfsleuth", &mut script);
    printed(script)
}

pub fn man_page() -> Result<Outcome> {
    let mut roff = Vec::new();
    let cli = Cli::command();
    clap_mangen::Man::new(cli.clone()).render(&mut roff)?;
    // One page holds every command's options, so that there is one file to install.
    for command in cli.get_subcommands().filter(|command| command.get_opts().next().is_some()) {
        let mut options = Vec::new();
        clap_mangen::Man::new(command.clone()).render_options_section(&mut options)?;
        let heading = format!(".SH \"OPTIONS OF {}\"", command.get_name().to_uppercase());
        roff.extend(String::from_utf8_lossy(&options).replacen(".SH OPTIONS", &heading, 1).bytes());
    }
    printed(roff)
}
