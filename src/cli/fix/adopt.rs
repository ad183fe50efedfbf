//! `fix --adopt --verify`: plans, fixes and plans again, since a replacement hides the updates behind it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anstyle::AnsiColor;
use anyhow::{Context, Result};

use super::planner::{Planned, Planner};
use super::summary::names;
use super::{FixArgs, Subject};
use crate::analysis::{Analysis, Joined, Request};
use crate::cli::{Outcome, print};
use crate::fix::text::Patched;
use crate::fix::verdict::{Replan, changed_names};
use crate::input::config::read_patched;
use crate::join::{Inputs, assemble};
use crate::model::config::Configuration;
use crate::model::{Action, Change, Document, InputId, Plan};
use crate::support::english::counted;

const MOST_ROUNDS: usize = 8;

/// The text of each file that the rounds so far have changed.
type Texts = BTreeMap<PathBuf, String>;

struct Rounds<'a> {
    first: &'a Subject<'a>,
    planner: Planner<'a>,
    args: &'a FixArgs,
    request: &'a Request<'a>,
}

pub fn run<'a>(
    first: &'a Subject<'a>,
    args: &'a FixArgs,
    request: &'a Request<'a>,
) -> Result<(Vec<Patched<'a>>, Outcome)> {
    let rounds = Rounds { first, planner: Planner::new(first, args)?, args, request };
    let (mut kept, mut latest) = (Texts::new(), None::<Analysis>);
    // With nothing to compare the first round with, it could destroy an object unnoticed.
    let mut last_plan = match &first.workspace.plan {
        Some(plan) => (plan.errored != Some(true)).then(|| plan.changes.clone()),
        None => match rounds.planner.plan()? {
            Planned::Plan(plan) => Some(plan.changes),
            Planned::Failed { .. } => None,
        },
    };
    let (mut outcome, mut remaining) = (Outcome::Failed, Vec::<String>::new());
    for round in 1..=MOST_ROUNDS {
        let subject = latest.as_ref().map(Subject::of).transpose()?;
        let edited = rounds.edit(subject.as_ref().unwrap_or(first))?;
        if edited.is_empty() && round > 1 {
            remaining.iter().for_each(|line| rounds.say(AnsiColor::Yellow, "remains", line));
            rounds.say(AnsiColor::Red, "not verified", "the plan is not empty, and no further edit helps");
            break;
        }
        let texts: Texts = kept.clone().into_iter().chain(edited).collect();
        rounds.planner.patch(&files(first.config, &texts))?;
        let documents = match rounds.planner.plan()? {
            Planned::Failed { message, .. } if last_plan.is_some() => {
                rounds.say(
                    AnsiColor::Red,
                    "not verified",
                    &format!("the edits of round {round} do not plan, and are not made:\n{message}"),
                );
                break;
            }
            Planned::Failed { message, documents } => {
                rounds.say(
                    AnsiColor::Yellow,
                    "remains",
                    &format!("after round {round} the configuration does not plan yet:\n{message}"),
                );
                documents
            }
            Planned::Plan(plan) => {
                let harmed =
                    last_plan.as_ref().and_then(|last| Replan::new(&plan).newly_destroyed(last).pop());
                if let Some(Change { address, .. }) = harmed {
                    rounds.say(
                        AnsiColor::Red,
                        "not verified",
                        &format!("the edits of round {round} would destroy {address}, and are not made"),
                    );
                    break;
                }
                last_plan = Some(plan.changes.clone());
                remaining = rounds.what_remains(round, &plan);
                if remaining.is_empty() {
                    (kept, outcome) = (texts, Outcome::Done);
                    break;
                }
                vec![Document::Plan(plan)]
            }
        };
        latest = Some(rounds.analyse(&texts, documents)?);
        kept = texts;
        if round == MOST_ROUNDS {
            rounds.say(
                AnsiColor::Red,
                "not verified",
                &format!("the plan is not empty after {MOST_ROUNDS} rounds"),
            );
        }
    }
    Ok((files(first.config, &kept), outcome))
}

fn files<'c>(config: &'c Configuration, texts: &Texts) -> Vec<Patched<'c>> {
    let patched = |(path, text): (&PathBuf, &String)| Patched {
        path: path.clone(),
        source: config.files.find(path).map(|file| &config.files[file]),
        text: text.clone(),
    };
    texts.iter().map(patched).collect()
}

impl Rounds<'_> {
    fn edit(&self, subject: &Subject) -> Result<Texts> {
        let statuses = subject.choose(self.args);
        let files = subject.patched(&statuses)?;
        // What is left is told once, when no edit helps. A folder alone shows nothing before the first plan.
        if !files.is_empty() {
            subject.summary(&statuses, false).tell_edits();
        } else if subject.workspace.plan.is_some() {
            subject.tell(&statuses, false);
        }
        // A data file that this round was the first to read must be known to the first configuration too.
        files
            .iter()
            .filter_map(|file| file.source)
            .for_each(|source| _ = self.first.config.files.add(source.clone()));
        Ok(files.into_iter().map(|file| (file.path, file.text)).collect())
    }

    /// What the plan does to each object that was asked for and still changes. Says how many there are.
    fn what_remains(&self, round: usize, plan: &Plan) -> Vec<String> {
        let only = self.request.only;
        let is_open = |change: &&Change| {
            let is_asked_for = only.is_empty() || only.iter().any(|pattern| pattern.matches(&change.address));
            is_asked_for && matches!(change.action, Action::Update | Action::Replace | Action::Delete)
        };
        let open: Vec<&Change> = plan.changes.iter().filter(is_open).collect();
        let fate = |change: &&Change| match change.action.destroys() {
            true => format!("{} is destroyed", change.address),
            false => format!("{} is changed in place: {}", change.address, names(&changed_names(change))),
        };
        if open.is_empty() {
            let created = plan.changes.iter().filter(|change| change.action == Action::Create).count();
            let rest = if created == 0 { String::new() } else { format!(", and creates {created}") };
            self.say(
                AnsiColor::Green,
                "verified",
                &format!("after round {round} the plan changes no existing object{rest}"),
            );
        } else {
            let objects = counted(open.len(), "object");
            self.say(
                AnsiColor::Yellow,
                "planned",
                &format!("after round {round} the plan changes {objects}"),
            );
        }
        open.iter().map(fate).collect()
    }

    fn analyse(&self, texts: &Texts, mut documents: Vec<Document>) -> Result<Analysis> {
        let config = read_patched(self.first.config, texts.clone().into_iter().collect())
            .context("the patched configuration cannot be read")?;
        documents.push(Document::Configuration(Box::new(Configuration { input: InputId(1), ..config })));
        // A state can show an import that no plan does.
        let states = self.first.workspace.states.iter();
        documents.extend(states.map(|state| Document::State(state.clone().into_input(InputId(2)))));
        let names = ["the new plan", ".", "the state"].map(String::from).to_vec();
        let mut inputs = Inputs { names: names.clone(), documents, ..Inputs::default() };
        let mut workspaces = assemble(&mut inputs, |_| None);
        workspaces.iter_mut().for_each(|workspace| workspace.base = self.first.workspace.base.clone());
        Ok(Analysis::new(
            Joined {
                workspaces,
                inputs: names.into_iter().map(|name| (name, Vec::new())).collect(),
                ..Joined::default()
            },
            self.request,
        ))
    }

    fn say(&self, colour: AnsiColor, label: &str, text: &str) {
        print::say(colour, label, &self.first.redactor.text(text));
    }
}
