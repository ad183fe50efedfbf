//! Terraform's own log lines: its commands, what it starts and finishes, and its errors.

use super::envelope::{Level, Stamp};
use super::errors::{Errors, vertex_name};
use super::fields::Fields;
use super::store::ProviderError;
use crate::model::address::unquote;
use crate::model::traffic::{Log, Remark, plugin_name};
use crate::model::transcript::{Command, CommandKind, Event, Operation, Progress};
use crate::model::{Address, Map, Place, Version};

const MOST_OPERATIONS: usize = 50_000;
/// Of commands, and of plugins that ended badly.
const MOST_OF_A_KIND: usize = 1_000;

/// The latest run of one operation on one object.
struct Run {
    started: Event,
    stamp: Stamp,
    finished: Option<Place>,
}

#[derive(Default)]
pub struct Engine {
    commands: Vec<Command>,
    /// Whether the last command has done anything yet. Its arguments are logged twice.
    command_began: bool,
    phase: Option<CommandKind>,
    runs: Map<(Address, Operation), Run>,
    runs_dropped: bool,
    /// The unfinished runs, by address.
    open: Map<String, (Address, Operation)>,
    /// The last time that something waited for each vertex, without its suffix.
    waits: Map<String, (Place, Stamp)>,
    errors: Errors,
    versions: Vec<(String, Version)>,
    bad_exits: Vec<Remark>,
    plan_failed: Option<Place>,
}

impl Engine {
    pub fn read(&mut self, place: Place, stamp: Stamp, level: Level, text: &str) {
        match level {
            Level::Trace => self.trace(place, stamp, text),
            Level::Error => self.errors.read(place, self.phase, text),
            Level::Warn if text.starts_with("Planning encountered errors") => {
                self.plan_failed = Some(place);
                self.errors.were_during_plan();
            }
            Level::Warn => {}
            Level::Debug | Level::Info => self.progress(place, stamp, text),
        }
    }

    fn trace(&mut self, place: Place, stamp: Stamp, text: &str) {
        if let Some(address) = text.strip_prefix("NodeAbstractResourceInstance.refresh for ") {
            self.start(place, stamp, address, Operation::Refresh, None);
        } else if self.open.is_empty() {
            // Nothing below matters, and most lines of a trace end here.
        } else if let Some(vertex) =
            text.strip_suffix("\": visit complete").and_then(|t| t.strip_prefix("vertex \""))
        {
            if !vertex.ends_with("(expand)") {
                self.end(place, &vertex_name(vertex));
            }
        } else if let Some(vertex) = text.strip_prefix("[walkApply] Exiting eval tree: ") {
            self.end(place, &vertex_name(vertex));
        } else if let Some(wait) = text.strip_prefix("dag/walk: vertex ") {
            let awaited =
                wait.rsplit_once(" waiting for \"").or_else(|| wait.rsplit_once(" waiting for: \""));
            if let Some((_, vertex)) = awaited.filter(|_| self.waits.len() < MOST_OPERATIONS) {
                self.waits.insert(vertex_name(vertex.trim_end_matches('"')), (place, stamp));
            }
        }
    }

    fn progress(&mut self, place: Place, stamp: Stamp, text: &str) {
        if let Some(walk) = text.strip_prefix("Starting graph walk: walk") {
            self.walk(walk);
        } else if let Some(arguments) =
            text.strip_prefix("CLI args: ").or_else(|| text.strip_prefix("CLI command args: "))
        {
            self.command(place, stamp, arguments);
        } else if let Some(change) = text.strip_suffix(" change") {
            let Some((address, action)) = change.rsplit_once(": applying the planned ") else { return };
            let operation = match action {
                "Create" => Operation::Create,
                "Update" => Operation::Update,
                "Delete" => Operation::Delete,
                _ => return,
            };
            self.phase = Some(CommandKind::Apply);
            self.start(place, stamp, address, operation, None);
        } else if let Some(address) = text.strip_suffix(": no state, so not refreshing") {
            if let Some(key) = self.open.remove(address.trim_start_matches("refresh: ")) {
                self.runs.remove(&key);
            }
        } else if text.starts_with("Writing state output to") && self.phase == Some(CommandKind::Import) {
            let importing: Vec<String> = self.open.keys().cloned().collect();
            importing.iter().for_each(|address| self.end(place, address));
            self.finish_command();
        } else if text == "backend/local: plan operation completed" && self.plan_failed < self.command_place()
        {
            self.finish_command();
        }
    }

    fn command_place(&self) -> Option<Place> {
        self.commands.last().map(|command| command.place)
    }

    fn finish_command(&mut self) {
        self.commands.last_mut().into_iter().for_each(|command| command.finished = !self.errors.in_command);
    }

    fn walk(&mut self, walk: &str) {
        self.command_began = true;
        self.waits.clear();
        let command = self.commands.last().map(|command| command.kind);
        self.phase = match (walk, command) {
            ("Apply" | "Destroy", _) => Some(CommandKind::Apply),
            ("Import", _) => Some(CommandKind::Import),
            (_, Some(CommandKind::Import | CommandKind::Refresh)) => command,
            ("Plan" | "PlanDestroy" | "Refresh", _) | (_, Some(_)) => Some(CommandKind::Plan),
            _ => None,
        };
    }

    fn command(&mut self, place: Place, stamp: Stamp, list: &str) {
        let mut arguments = Vec::new();
        let mut rest = list;
        while let Some((argument, after)) = rest.find('"').and_then(|quote| unquote(&rest[quote..])) {
            arguments.push(argument);
            rest = after;
        }
        let name = arguments.iter().filter(|word| !word.starts_with('-')).take(2).find_map(|word| {
            Some(match word.as_str() {
                "plan" => CommandKind::Plan,
                "apply" | "destroy" => CommandKind::Apply,
                "import" => CommandKind::Import,
                "refresh" => CommandKind::Refresh,
                _ => return None,
            })
        });
        self.phase = name.map(|kind| if kind == CommandKind::Apply { CommandKind::Plan } else { kind });
        let Some(kind) = name else { return };
        let repeated = !self.command_began && self.commands.last().is_some_and(|last| last.kind == kind);
        if repeated || self.commands.len() == MOST_OF_A_KIND {
            self.commands.pop();
        }
        let destroy = arguments.iter().any(|word| matches!(word.as_str(), "destroy" | "-destroy"));
        self.commands.push(Command { kind, place, destroy, finished: false });
        self.command_began = false;
        self.open.clear();
        self.errors.start_command();
        if let (CommandKind::Import, [.., address, id]) = (kind, &arguments[..]) {
            self.start(place, stamp, address, Operation::Import, Some(id.clone()));
        }
    }

    fn start(&mut self, place: Place, stamp: Stamp, address: &str, operation: Operation, id: Option<String>) {
        let Ok(parsed) = address.parse::<Address>() else { return };
        let key = (parsed.clone(), operation);
        if self.runs.len() >= MOST_OPERATIONS && !self.runs.contains_key(&key) {
            self.runs_dropped = true;
            return;
        }
        // The refresh of an import is a part of it.
        if self.open.get(address).is_none_or(|(_, open)| *open != Operation::Import) {
            self.open.insert(address.to_owned(), key.clone());
            let started = Event { place, address: parsed, operation, progress: Progress::Started, id };
            self.runs.insert(key, Run { started, stamp, finished: None });
        }
    }

    fn end(&mut self, place: Place, address: &str) {
        if let Some(run) = self.open.remove(address).and_then(|key| self.runs.get_mut(&key)) {
            run.finished = Some(place);
        }
    }

    /// A line of the plugin client, which names the plugin by its path. Returns the provider's name.
    pub fn plugin(&mut self, place: Place, fields: &Fields) -> Option<String> {
        let path = fields.text("path").or_else(|| fields.text("plugin"))?;
        let (name, version) = plugin_name(&path)?;
        // An installed plugin lies in `HOST/NAMESPACE/NAME/VERSION/PLATFORM/`.
        let folders: Vec<&str> = path.rsplit(['/', '\\']).filter(|part| !part.is_empty()).collect();
        match folders[..] {
            [_, _, release, folder, namespace, ..] if folder == name => {
                self.version(&format!("{namespace}/{name}").to_lowercase(), Version::parse(release));
            }
            _ => self.version(name, version),
        }
        if let Some(text) = fields.text("error").filter(|_| self.bad_exits.len() < MOST_OF_A_KIND) {
            self.bad_exits.push(Remark { place, provider: name.into(), text, seconds_to_end: 0 });
        }
        Some(name.to_owned())
    }

    pub fn version(&mut self, provider: &str, version: Option<Version>) {
        let known = |(source, seen): &(String, Version)| {
            Some(*seen) == version && (source == provider || source.rsplit('/').next() == Some(provider))
        };
        if !self.versions.iter().any(known) && self.versions.len() < MOST_OF_A_KIND {
            self.versions.extend(version.map(|version| (provider.to_owned(), version)));
        }
    }

    pub fn finish(self, provider_errors: Vec<ProviderError>, log: &mut Log) {
        let events = &mut log.transcript.events;
        for Run { started, stamp, finished } in self.runs.into_values() {
            let address = &started.address;
            let wait = || self.waits.get(address.as_str()).or_else(|| self.waits.get(address.block()));
            let later = match finished {
                // A vertex's visit is complete when it has failed, too.
                Some(_) if self.errors.names(address) => None,
                Some(place) => Some((place, Progress::Finished)),
                None => wait()
                    .filter(|(place, _)| *place > started.place && self.open.contains_key(address.as_str()))
                    .map(|(place, until)| {
                        (*place, Progress::Running { seconds: stamp.seconds_until(*until) })
                    }),
            };
            events.extend(later.map(|(place, progress)| Event { place, progress, ..started.clone() }));
            events.push(started);
        }
        events.sort_by(|a, b| (a.place, &a.address).cmp(&(b.place, &b.address)));
        if self.runs_dropped {
            log.notices.push(format!("only the first {MOST_OPERATIONS} operations of the log were followed"));
        }
        self.errors.finish(provider_errors, log);
        log.transcript.commands = self.commands;
        log.transcript.provider_versions = self.versions;
        log.bad_exits = self.bad_exits;
        log.plan_failed = self.plan_failed;
    }
}
