//! Who a fault happened to: the resource, what was being done to it, and its provider's settings and pack.

use crate::diagnose::Context;
use crate::join::Workspace;
use crate::knowledge::failures::Failure;
use crate::model::config::{Argument, Block, Body, Configuration};
use crate::model::transcript::{CommandKind, Operation};
use crate::model::{Address, Cause, Finding, Remedy, RemedyKind, Version};

pub struct Subject {
    pub address: Option<Address>,
    /// The provider's short name.
    pub provider: Option<String>,
    pub operation: Option<Operation>,
}

#[derive(Clone, Copy)]
pub enum Caution {
    /// The fault may have come after the API accepted a create.
    Orphan,
    /// The plan rests on the fault.
    DoNotApply,
}

impl Subject {
    /// `provider` is for where there is no address.
    pub fn new(
        workspace: &Workspace,
        address: Option<Address>,
        provider: Option<&str>,
        during: Option<CommandKind>,
    ) -> Self {
        let of_address = address.as_ref().and_then(|address| {
            workspace
                .provider(address)
                .map_or(address.type_name().split('_').next(), |source| source.rsplit('/').next())
        });
        let provider = of_address.or(provider).map(str::to_owned);
        let latest =
            address.iter().flat_map(|address| workspace.events(address)).last().map(|event| event.operation);
        let operation = match during {
            Some(CommandKind::Import) => Some(Operation::Import),
            Some(CommandKind::Plan) => {
                latest.filter(|latest| matches!(latest, Operation::Refresh | Operation::Read))
            }
            _ => latest,
        };
        Self { address, provider, operation }
    }

    pub fn participle(&self) -> Option<&'static str> {
        Some(match self.operation? {
            Operation::Refresh => "refreshed",
            Operation::Read => "read",
            Operation::Import => "imported",
            Operation::Create => "created",
            Operation::Update => "updated",
            Operation::Delete => "destroyed",
        })
    }

    pub fn finding(&self, cause: Cause, why: impl Into<String>) -> Finding {
        let what = match cause {
            Cause::ConnectionFailure => "the provider could not reach its API",
            Cause::ApiError => "the API refused a call",
            Cause::WrongEndpoint => "the URL is not the API",
            Cause::ResponseTypeMismatch => "the provider cannot decode a reply",
            Cause::ProviderCrash => "the provider crashed",
            Cause::StalledOperation => "the operation did not finish",
            Cause::InconsistentResult => "the provider contradicts its own plan",
            Cause::AlreadyExists => "the name is taken",
            Cause::ProviderUpgrade => "the provider cannot read the state",
            _ => "the provider reports an error",
        };
        // With these two, the operation itself has gone through, or has not begun.
        let headline = match (cause, &self.address) {
            (Cause::InconsistentResult | Cause::ProviderUpgrade, Some(_)) => format!("failed: {what}"),
            _ => self.headline(what),
        };
        Finding { headline: Some(headline), ..Finding::new(self.address.as_ref(), cause, why) }
    }

    pub fn headline(&self, what: &str) -> String {
        match (&self.address, self.participle()) {
            (None, _) => what.to_owned(),
            (Some(_), Some(done)) => format!("could not be {done}: {what}"),
            (Some(_), None) => format!("failed: {what}"),
        }
    }

    pub fn version(&self, workspace: &Workspace) -> Option<Version> {
        workspace.version_of_provider(self.provider.as_deref()?)
    }

    /// The first of the packs' failures that is `wanted`, and fits an error with this `text`.
    pub fn known_failure<'w>(
        &self,
        context: &Context<'w>,
        text: &str,
        wanted: impl Fn(&Failure) -> bool,
    ) -> Option<&'w Failure> {
        let mut packs = match &self.address {
            Some(address) => {
                context.knowledge.packs_for_type(address.type_name(), context.workspace.provider(address))
            }
            None => Vec::new(),
        };
        // A mirror or a fork has the provider's name under another source.
        if packs.is_empty() {
            packs.extend(self.provider.iter().flat_map(|name| context.knowledge.packs_for_provider(name)));
        }
        let version = self.version(context.workspace);
        let type_name = self.address.as_ref().map(Address::type_name);
        let failures = packs.into_iter().flat_map(|pack| &pack.failures);
        let failures = failures.chain(context.knowledge.shared_failures());
        let blocks = self.provider_blocks(context.workspace);
        let is_set = |name: &String| blocks.iter().any(|(_, block)| block.body.argument(name).is_some());
        let mut fitting =
            failures.filter(|failure| wanted(failure) && failure.fits(text, type_name, version));
        fitting.find(|failure| !failure.unless_set.as_ref().is_some_and(is_set))
    }

    /// Adds what to do: what the pack says of a failure with this `text`, or else `general`.
    pub fn advise(&self, context: &Context, finding: Finding, text: &str, general: Remedy) -> Finding {
        self.advise_with(context, finding, text, general, None)
    }

    /// The same, where one of these faults needs a word of `caution` whatever the remedy.
    pub fn advise_with(
        &self,
        context: &Context,
        mut finding: Finding,
        text: &str,
        general: Remedy,
        caution: Option<Caution>,
    ) -> Finding {
        let known = self.known_failure(context, text, |it| it.cause == finding.cause && !it.no_endpoint);
        let remedy = known.map_or(general, |failure| self.apply(context.workspace, failure, &mut finding));
        let advice = match caution {
            Some(Caution::Orphan) if self.operation == Some(Operation::Create) => format!(
                "{}. Before the next apply, check whether the object exists outside the state, and import or delete it if so",
                remedy.advice
            ),
            Some(Caution::DoNotApply) => format!("do not apply this plan; {}", remedy.advice),
            _ => remedy.advice,
        };
        finding.remedies.push(Remedy { advice, ..remedy });
        finding
    }

    /// Gives the finding the pack's reason and place, and returns the pack's remedy.
    pub fn apply(&self, workspace: &Workspace, failure: &Failure, finding: &mut Finding) -> Remedy {
        let separator = if finding.why.is_empty() { "" } else { "; " };
        finding.why.extend(failure.why.iter().flat_map(|why| [separator, why]));
        let Some(setting) = &failure.setting else {
            return Remedy::new(
                if failure.upgrade { RemedyKind::UpgradeProvider } else { RemedyKind::Advice },
                &failure.remedy,
            );
        };
        if let [(_, block)] = self.provider_blocks(workspace)[..] {
            let (span, label) = match block.body.argument(setting) {
                Some(argument) => (&argument.name_span, "change this".to_owned()),
                None => (&block.header, format!("`{setting}` is not set here")),
            };
            if span.is_some() {
                (finding.span, finding.label) = (span.clone(), Some(label));
            }
        }
        Remedy::new(RemedyKind::EditConfig, &failure.remedy)
    }

    /// The root module's `provider` blocks that may serve it.
    pub fn provider_blocks<'w>(&self, workspace: &'w Workspace) -> Vec<(&'w Configuration, &'w Block)> {
        let Some(config) = workspace.configuration() else { return Vec::new() };
        let declared = self.address.as_ref().and_then(|address| workspace.declaration(address));
        let chosen = declared.and_then(|resource| resource.provider.as_deref());
        let in_root = self.address.as_ref().is_some_and(|address| address.module().is_empty());
        let serves = |name: &str, alias: Option<&str>| match chosen.filter(|_| in_root) {
            Some(chosen) => chosen.split('.').eq(std::iter::once(name).chain(alias)),
            None => {
                self.provider.as_deref().is_none_or(|provider| provider == name)
                    && !(in_root && alias.is_some())
            }
        };
        let blocks =
            config.root.providers.iter().filter(|given| serves(&given.block.name, given.alias.as_deref()));
        blocks.map(|given| (config, &given.block)).collect()
    }

    /// The provider's argument that holds the URL which `text` shows being called. The longest
    /// URL that fits wins, and a bare host and port counts least.
    pub fn url_setting<'w>(&self, context: &Context<'w>, text: &str) -> Option<&'w Argument> {
        let fit = |url: &str| {
            let (_, rest) = url.split_once("://")?;
            let host = rest.split('/').next().filter(|host| !host.is_empty())?;
            [rest.trim_end_matches('/'), host].into_iter().find(|part| text.contains(part)).map(str::len)
        };
        let mut best = None;
        for (_, block) in self.provider_blocks(context.workspace) {
            for argument in arguments(&block.body) {
                let value =
                    context.evaluators.main()?.in_module(&[], &argument.value).map(|value| value.partial());
                value.unwrap_or_default().for_each_leaf(&mut |_, leaf| {
                    if let Some(length) = leaf.as_str().and_then(fit)
                        && best.is_none_or(|(longest, _)| length > longest)
                    {
                        best = Some((length, argument));
                    }
                });
            }
        }
        best.map(|(_, argument)| argument)
    }
}

/// The arguments of a body and of the blocks in it.
pub fn arguments(body: &Body) -> Vec<&Argument> {
    body.arguments.iter().chain(body.blocks.iter().flat_map(|block| arguments(&block.body))).collect()
}

/// Makes the finding point at a provider's argument, where there are source files.
pub fn point_at(finding: &mut Finding, argument: &Argument, label: &str) {
    if argument.name_span.is_some() {
        (finding.span, finding.label) = (argument.name_span.clone(), Some(label.into()));
    }
}

pub fn id_of<'w>(workspace: &'w Workspace, address: &Address) -> Option<&'w str> {
    let shown = workspace.events(address).filter_map(|event| event.id.as_deref()).last();
    shown
        .or_else(|| workspace.drift_of(address)?.before.id())
        .or_else(|| workspace.change(address)?.before.id())
        .or_else(|| workspace.object(address)?.attributes.id())
}
