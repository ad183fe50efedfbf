//! `--var-file` and `--var`, which rank as Terraform's own do: by their order on the command line.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, value_parser};

use crate::input::config::source_file;
use crate::model::variables::VariableOption;
use crate::support::paths::{normalise, portable};

const FILE: &str = "var-file";
const TEXT: &str = "var";

#[derive(Clone, Default)]
pub struct VariableArgs(pub Vec<VariableArg>);

#[derive(Clone)]
pub enum VariableArg {
    File(PathBuf),
    Text(String, String),
}

impl VariableArgs {
    pub fn read(&self) -> Result<Vec<VariableOption>> {
        let read = |given: &VariableArg| match given {
            VariableArg::Text(name, text) => {
                Ok(VariableOption::Text { name: name.clone(), text: text.clone() })
            }
            VariableArg::File(path) => {
                let bytes = std::fs::read(path)
                    .with_context(|| format!("{}: cannot be read as a variable file", portable(path)))?;
                Ok(VariableOption::File(source_file(&normalise(path), bytes)))
            }
        };
        self.0.iter().map(read).collect()
    }
}

impl Args for VariableArgs {
    fn augment_args(command: Command) -> Command {
        let repeated = |name: &'static str| Arg::new(name).long(name).action(ArgAction::Append);
        command
            .arg(
                repeated(FILE)
                    .value_name("FILE")
                    .value_parser(value_parser!(PathBuf))
                    .help("A variable file, as for Terraform's -var-file [repeatable]"),
            )
            .arg(
                repeated(TEXT)
                    .value_name("NAME=VALUE")
                    .help("A variable's value, as for Terraform's -var [repeatable]"),
            )
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for VariableArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let places = |name| matches.indices_of(name).into_iter().flatten();
        let mut all: Vec<_> = places(FILE)
            .zip(matches.get_many::<PathBuf>(FILE).into_iter().flatten().cloned().map(VariableArg::File))
            .collect();
        for (place, given) in places(TEXT).zip(matches.get_many::<String>(TEXT).into_iter().flatten()) {
            // The error does not quote the value, which may be a secret.
            let misshapen = || {
                clap::Error::raw(
                    clap::error::ErrorKind::InvalidValue,
                    "--var takes NAME=VALUE, as in --var region=eu-west-1\n",
                )
            };
            let (name, text) = given.split_once('=').ok_or_else(misshapen)?;
            all.push((place, VariableArg::Text(name.trim().into(), text.into())));
        }
        all.sort_by_key(|(place, _)| *place);
        Ok(Self(all.into_iter().map(|(_, given)| given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|read| *self = read)
    }
}
