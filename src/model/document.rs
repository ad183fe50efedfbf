//! What one input holds, and how evidence points back into it.

use super::config::Configuration;
use super::place::InputId;
use super::plan::Plan;
use super::reply::SavedReply;
use super::schema::Schemas;
use super::state::State;
use super::tool::Tool;
use super::traffic::Log;
use super::transcript::Transcript;

/// One input can hold several documents: a CI log has a plan, a transcript and log lines.
#[derive(Debug)]
pub enum Document {
    Plan(Box<Plan>),
    State(State),
    Schemas(InputId, Schemas),
    Configuration(Box<Configuration>),
    Transcript(Transcript),
    Log(Box<Log>),
    Reply(SavedReply),
    /// The text of a variable file, which means something only beside a configuration.
    Variables(InputId, String),
    /// The JSON text of one of tfsleuth's own reports. A later layer owns that format.
    Report(InputId, String),
}

impl Document {
    pub fn input(&self) -> InputId {
        match self {
            Document::Plan(plan) => plan.input,
            Document::State(state) => state.input,
            Document::Schemas(input, _) | Document::Variables(input, _) | Document::Report(input, _) => {
                *input
            }
            Document::Configuration(config) => config.input,
            Document::Transcript(transcript) => transcript.input,
            Document::Log(log) => log.input,
            Document::Reply(reply) => reply.input,
        }
    }
    /// What it shows of the program that made it.
    pub fn tool(&self) -> Tool {
        match self {
            Document::Plan(plan) => plan.tool,
            Document::State(state) => state.tool,
            Document::Transcript(transcript) => transcript.tool,
            Document::Log(log) => log.transcript.tool,
            Document::Schemas(..)
            | Document::Configuration(_)
            | Document::Reply(_)
            | Document::Variables(..)
            | Document::Report(..) => Tool::default(),
        }
    }
    /// How a report's list of inputs names this kind.
    pub fn kind(&self) -> &'static str {
        match self {
            Document::Plan(plan) => plan.form.name(),
            Document::State(_) => "state",
            Document::Schemas(..) => "provider schemas",
            Document::Configuration(_) => "configuration",
            Document::Transcript(_) => "terminal output",
            Document::Log(_) => "debug log",
            Document::Reply(_) => "API reply",
            Document::Variables(..) => "variable file",
            Document::Report(..) => "report",
        }
    }
}
