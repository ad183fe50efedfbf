//! Lines that mean something by themselves: commands, progress, and Terraform's remarks around a plan.

use super::command::{self, CommandLine};
use super::draft::Counts;
use super::progress::{self, ProgressLine};
use crate::model::Version;
use crate::model::transcript::CommandKind;

/// A line that means something by itself.
pub enum Statement {
    Command(CommandLine),
    Progress(ProgressLine),
    ProviderVersion(String, Version),
    ToolVersion(Version),
    Summary(Counts),
    Remark(Remark),
}

#[derive(Clone, Copy)]
pub enum Remark {
    Refreshing,
    Drift,
    Legend,
    Actions,
    ActionsThenError,
    PlanningFailed,
    /// A run was cut short, by Terraform's own word or a wrapper's.
    Failed,
    /// What only the start of a run prints.
    Starts,
    NoChanges,
    RefreshOnly,
    Partial,
    AsksToApply,
    AsksToDestroy,
    Finished(CommandKind),
    Destroyed,
    EmptyState,
}

/// How each remark starts, after the tool's name where that comes first. Prose is wrapped, so these are short.
const REMARKS: &[(&str, Remark)] = &[
    ("Initializing the backend...", Remark::Starts),
    ("Initializing provider plugins...", Remark::Starts),
    ("Running plan in ", Remark::Starts),
    ("Interrupt received.", Remark::Failed),
    ("Two interrupts received.", Remark::Failed),
    ("!!!!!!!!!!!!!!!!!!!!!!!!!!! TERRAFORM CRASH", Remark::Failed),
    ("!!!!!!!!!!!!!!!!!!!!!!!!!!! OPENTOFU CRASH", Remark::Failed),
    ("**Plan Error**", Remark::Failed),
    ("**Plan Failed**", Remark::Failed),
    ("* Failed to execute \"", Remark::Failed),
    ("Run failed: ", Remark::Failed),
    ("Refreshing Terraform state in-memory", Remark::Refreshing),
    ("Note: Objects have changed outside of", Remark::Drift),
    ("detected the following changes made outside", Remark::Drift),
    ("used the selected providers to generate", Remark::Legend),
    ("An execution plan has been generated", Remark::Legend),
    ("will perform the following actions:", Remark::Actions),
    ("The Terraform execution plan has been generated", Remark::Actions),
    ("planned the following actions, but then", Remark::ActionsThenError),
    ("Planning failed.", Remark::PlanningFailed),
    ("No changes. Your infrastructure still matches", Remark::RefreshOnly),
    ("No changes. ", Remark::NoChanges),
    ("This plan does nothing.", Remark::NoChanges),
    ("This is a refresh-only plan", Remark::RefreshOnly),
    ("Note: This is a partial plan", Remark::Partial),
    ("- Resource targeting is in effect", Remark::Partial),
    ("Do you want to perform these actions", Remark::AsksToApply),
    ("Do you really want to destroy", Remark::AsksToDestroy),
    ("Apply complete!", Remark::Finished(CommandKind::Apply)),
    ("Import successful!", Remark::Finished(CommandKind::Import)),
    ("Destroy complete!", Remark::Destroyed),
    ("The state file is empty.", Remark::EmptyState),
    ("No state.", Remark::EmptyState),
];

impl Statement {
    /// A command that `follows_advice` is one to run, and not one that ran.
    pub fn parse(line: &str, follows_advice: bool) -> Option<Self> {
        let content = line.trim();
        let after_name = content.strip_prefix("Terraform ").or_else(|| content.strip_prefix("OpenTofu "));
        let words = after_name.unwrap_or(content);
        let remark = REMARKS.iter().find(|(start, _)| words.starts_with(start));
        // Errors suggest commands too, indented and with no prompt.
        let is_suggestion = follows_advice || line.starts_with("  ") && !content.contains("$ ");
        remark
            .map(|(_, remark)| Self::Remark(*remark))
            .or_else(|| Counts::parse(content).map(Self::Summary))
            .or_else(|| progress::parse(content).map(Self::Progress))
            .or_else(|| Version::parse(after_name?).map(Self::ToolVersion))
            .or_else(|| {
                progress::provider_version(content)
                    .map(|(name, version)| Self::ProviderVersion(name, version))
            })
            .or_else(|| command::parse(content).filter(|_| !is_suggestion).map(Self::Command))
    }
}
