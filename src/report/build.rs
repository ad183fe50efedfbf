//! Makes the report's findings from the rules' findings, masking every text on the way.

use super::imports;
use super::locate::{Locator, source_of};
use super::{
    Comparison, DriftSearch, Evidence, Finding, Fix, FixKind, Noise, NoisyObject, PlanSummary, PlannedAction,
    ViewedValue, WorkspaceSummary,
};
use crate::diagnose::{Context, Diagnosis, Focus, drift};
use crate::model::finding::View;
use crate::model::{self, Action, Address, Plan, Remedy, RemedyKind};
use crate::redact::{Masked, Redactor};
use crate::support::shell::command_line;

pub struct Publisher<'w> {
    context: &'w Context<'w>,
    redactor: &'w Redactor,
    /// The inputs' names, by their id.
    inputs: &'w [Masked],
    name: Option<Masked>,
    locator: Option<Locator<'w>>,
}

impl<'w> Publisher<'w> {
    pub fn new(context: &'w Context<'w>, redactor: &'w Redactor, inputs: &'w [Masked]) -> Self {
        let name = context.workspace.name.as_deref().map(|name| redactor.text(name));
        let locator = context.workspace.sources.as_deref().map(|config| Locator::new(config, redactor));
        Self { context, redactor, inputs, name, locator }
    }

    pub fn summary(&self, diagnosis: &Diagnosis) -> WorkspaceSummary {
        WorkspaceSummary {
            name: self.name.clone(),
            plan: self.context.workspace.plan.as_ref().map(|plan| self.counts(plan)),
            error: None,
            compared: diagnosis
                .tally
                .as_ref()
                .map(|tally| super::Tally::of(tally, self.context.lists_noise, self.redactor)),
            drift: (self.context.focus == Focus::Drift).then(|| {
                let (coverage, limit) = drift::coverage(self.context.workspace, diagnosis);
                DriftSearch { coverage, limit: limit.map(Masked::fixed), inventory: None }
            }),
        }
    }

    pub fn noise(&self, noise: &model::drift::Noise) -> Noise {
        let listed = self.context.lists_noise.then(|| NoisyObject {
            workspace: self.name.clone(),
            address: self.redactor.address(&noise.address),
            paths: noise.paths.iter().map(|path| self.redactor.path(Some(&noise.address), path)).collect(),
        });
        Noise { kind: noise.kind, count: 1, objects: listed.into_iter().collect() }
    }

    fn counts(&self, plan: &Plan) -> PlanSummary {
        let managed = || plan.changes.iter().filter(|change| change.address.is_managed());
        let count = |action| managed().filter(|change| change.action == action).count();
        PlanSummary {
            create: count(Action::Create),
            update: count(Action::Update),
            replace: count(Action::Replace),
            delete: count(Action::Delete),
            forget: count(Action::Forget),
            import: managed().filter(|change| change.importing.is_some()).count(),
            moved: managed().filter(|change| change.previous_address.is_some()).count(),
            excerpt: plan.excerpt.as_deref().map(|why| self.redactor.text(why)),
        }
    }

    pub fn finding(&mut self, finding: &model::Finding) -> Finding {
        let redactor = self.redactor;
        let at = finding.address.as_ref();
        let address = |address: &Option<Address>| address.as_ref().map(|address| redactor.address(address));
        Finding {
            workspace: self.name.clone(),
            address: address(&finding.address),
            deposed: finding.deposed.as_deref().map(|key| redactor.text(key)),
            object: None,
            action: finding.action.and_then(planned),
            cause: finding.cause,
            severity: finding.severity,
            confidence: finding.confidence,
            paths: finding.paths.iter().map(|path| redactor.path(at, path)).collect(),
            root: address(&finding.root),
            via: address(&finding.via),
            to: address(&finding.to),
            summary: self.headline(finding),
            why: redactor.text(&finding.why),
            holds_data: at.is_some_and(|address| self.context.holds_data(address)),
            loss: super::Loss::of(self.context, finding, redactor),
            location: self.locator.as_mut().and_then(|locator| locator.locate(finding)),
            values: finding.comparisons.iter().map(|comparison| self.comparison(at, comparison)).collect(),
            evidence: finding.evidence.iter().map(|evidence| self.evidence(evidence)).collect(),
            fixes: finding.remedies.iter().map(|remedy| self.fix(remedy)).collect(),
            ruling: None,
            novelty: None,
            blame: super::Blame::of(finding, self.context.workspace, redactor),
        }
    }

    fn headline(&self, finding: &model::Finding) -> Masked {
        let Some(address) = &finding.address else {
            return self.redactor.text(finding.headline.as_deref().unwrap_or("this run cannot be trusted"));
        };
        let created_first =
            || self.context.workspace.change(address).is_some_and(|change| change.create_before_destroy);
        let happens = finding.headline.as_deref().unwrap_or_else(|| match finding.action {
            Some(Action::Replace) if created_first() => "will be replaced by a new object",
            Some(Action::Replace) => "will be destroyed and created again",
            Some(Action::Delete) if finding.deposed.is_some() => {
                "has a deposed object that will be destroyed"
            }
            Some(Action::Delete) => "will be destroyed",
            Some(Action::Create) => "will be created",
            Some(Action::Update) => "will be changed in place",
            Some(Action::Forget) => "will be forgotten, and left running",
            _ if finding.cause.is_run_fault() => "failed",
            _ => "is incomplete in the state",
        });
        Masked::concat(&[&self.redactor.address(address), &Masked::fixed(" "), &self.redactor.text(happens)])
    }

    fn comparison(&self, address: Option<&Address>, comparison: &model::finding::Comparison) -> Comparison {
        let values: Vec<_> = comparison.views.iter().map(|(_, value)| value).collect();
        let texts = self.redactor.views(address, &comparison.path, &values);
        let views = comparison
            .views
            .iter()
            .zip(texts)
            .map(|((view, _), value)| ViewedValue { view: name_of(*view), value });
        let config = self.context.workspace.sources.as_deref();
        let source = |span| Some(source_of(config?, span, self.redactor));
        let way =
            comparison.sources.iter().take(1).flat_map(|first| &first.way).map(|step| super::Waypoint {
                name: self.redactor.text(&step.name),
                source: step.span.as_ref().and_then(source),
            });
        Comparison {
            path: self.redactor.path(address, &comparison.path),
            views: views.collect(),
            effect: comparison.effect,
            sources: comparison.sources.iter().filter_map(|written| source(&written.span)).collect(),
            way: way.collect(),
        }
    }

    fn evidence(&self, evidence: &model::Evidence) -> Evidence {
        /// Evidence can quote an error page or a reply.
        const MOST: usize = 600;
        let input = self.inputs.get(evidence.place.input.0).cloned().unwrap_or_default();
        Evidence { text: self.redactor.text(&evidence.text).head(MOST), input, line: evidence.place.line }
    }

    fn command<'t>(&self, arguments: impl IntoIterator<Item = &'t str>) -> Masked {
        // Quoting can split a secret, so each word is masked first.
        let words: Vec<Masked> = arguments.into_iter().map(|word| self.redactor.text(word)).collect();
        let program = self.context.workspace.command();
        self.redactor.text(&command_line([program].into_iter().chain(words.iter().map(Masked::as_str))))
    }

    fn fix(&self, remedy: &Remedy) -> Fix {
        let (command, block) = match &remedy.kind {
            RemedyKind::Command(words) => (Some(self.command(words.iter().map(String::as_str))), None),
            RemedyKind::Import { to, id } => {
                (Some(self.command(["import", to, id])), imports::block(to, id, self.redactor))
            }
            // With the folder, the block is in a patch.
            RemedyKind::TakeOver(transfer) if self.locator.is_none() => {
                (None, imports::block_of_move(transfer, self.redactor))
            }
            _ => (None, None),
        };
        Fix {
            kind: kind_of(&remedy.kind),
            advice: self.redactor.text(&remedy.advice),
            hides: remedy.hides.as_deref().map(|hides| self.redactor.text(hides)),
            command,
            block,
            safe: false,
            patch: None,
            patch_name: None,
            edit: None,
        }
    }
}

fn planned(action: Action) -> Option<PlannedAction> {
    Some(match action {
        Action::Replace => PlannedAction::Replace,
        Action::Delete => PlannedAction::Delete,
        Action::Create => PlannedAction::Create,
        Action::Update => PlannedAction::Update,
        Action::Forget => PlannedAction::Forget,
        Action::NoOp | Action::Read => return None,
    })
}

fn name_of(view: View) -> Masked {
    Masked::fixed(match view {
        View::Configuration => "configuration",
        View::Plan => "plan",
        View::EarlierState => "earlier state",
        View::State => "state",
        View::Api => "API",
    })
}

fn kind_of(kind: &RemedyKind) -> FixKind {
    match kind {
        RemedyKind::IgnoreChanges(_) => FixKind::IgnoreChanges,
        RemedyKind::Adopt { sets_values: false, .. } => FixKind::IgnoreChanges,
        RemedyKind::SetArguments(_) | RemedyKind::Adopt { .. } => FixKind::SetArgument,
        RemedyKind::Move | RemedyKind::ShiftIndex => FixKind::MovedBlock,
        RemedyKind::Forget | RemedyKind::HandOver(_) => FixKind::RemovedBlock,
        RemedyKind::TakeOver(_) => FixKind::ImportBlock,
        RemedyKind::DropDependsOn(_) | RemedyKind::Repair { .. } | RemedyKind::EditConfig => {
            FixKind::EditConfig
        }
        RemedyKind::UpgradeProvider => FixKind::UpgradeProvider,
        RemedyKind::Command(_) | RemedyKind::Import { .. } => FixKind::Command,
        RemedyKind::Advice => FixKind::Advice,
    }
}
