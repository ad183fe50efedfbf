//! A configuration: read from source files, or the outline that plan JSON carries, which has no spans.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::address::{Address, ModuleStep};
use super::expr::Expr;
use super::files::{FileId, Files, Span, Tree};
use super::path::{AttrPath, Step};
use super::place::InputId;
use super::tool::Program;
use super::variables::{Assignment, VariableOption};
use super::version::Version;

pub const DEFAULT_WORKSPACE: &str = "default";

#[derive(Debug, Default)]
pub struct Configuration {
    pub input: InputId,
    /// The root module's folder. `None` for an outline, and for the sources inside a saved plan.
    pub folder: Option<PathBuf>,
    pub origin: Origin,
    pub settings: RunSettings,
    pub files: Files,
    pub root: Arc<Module>,
    /// By root variable, each outranking the one before it.
    pub assignments: BTreeMap<String, Vec<Assignment>>,
    /// What the last of those came from.
    pub variable_options: Vec<VariableOption>,
    /// A variable file did not parse, so any variable may have another value.
    pub lacks_variable_file: bool,
    /// The lock file's entries, by provider source without its host.
    pub locked_providers: BTreeMap<String, LockedProvider>,
}

/// What a configuration was read from.
#[derive(Clone, Debug, Default)]
pub enum Origin {
    /// Plan JSON's outline: constants and references, but no locals, lifecycle, dynamic blocks or lines.
    #[default]
    Outline,
    Folder(Arc<dyn Tree>),
    SavedPlan(Arc<dyn Tree>),
}

/// What decides how a folder is read, beside its files.
#[derive(Clone, Debug, Default)]
pub struct RunSettings {
    /// OpenTofu also reads `.tofu` files.
    pub program: Program,
    /// Where `init` put the installed modules: `.terraform`, unless `TF_DATA_DIR` says otherwise.
    pub data_folder: PathBuf,
    /// What `terraform.workspace` is, where that is known.
    pub workspace: Option<String>,
    /// The values of `TF_VAR_NAME`, by name.
    pub environment: Vec<(String, String)>,
    pub unit: Option<TerragruntUnit>,
}

/// A folder with a `terragrunt.hcl`.
#[derive(Clone, Debug)]
pub struct TerragruntUnit {
    pub file: PathBuf,
    /// The folder of the module that it runs.
    pub module: PathBuf,
    /// Terragrunt's copy of that, where `init` has installed the modules that it calls.
    pub working_folder: Option<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct LockedProvider {
    pub version: Version,
    pub span: Option<Span>,
}

/// Tells one block or module from every other. Each default is a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NodeId(usize);

/// One folder of source files, with its overrides merged in. Calls of one folder share it.
#[derive(Debug, Default)]
pub struct Module {
    pub id: NodeId,
    /// Spelled as its files' paths are.
    pub folder: PathBuf,
    /// Without override files.
    pub files: Vec<FileId>,
    /// By `[data.]TYPE.NAME`.
    pub resources: BTreeMap<String, Resource>,
    pub calls: BTreeMap<String, ModuleCall>,
    pub locals: BTreeMap<String, Argument>,
    pub variables: BTreeMap<String, Variable>,
    pub outputs: BTreeMap<String, OutputBlock>,
    pub providers: Vec<ProviderBlock>,
    /// By local name.
    pub required_providers: BTreeMap<String, RequiredProvider>,
    pub moved: Vec<MovedBlock>,
    pub removed: Vec<RemovedBlock>,
    pub imports: Vec<ImportBlock>,
    /// The `backend` or `cloud` block, which may hold credentials. Its `name` is its kind: `s3`, `cloud`.
    pub backend: Option<Block>,
    /// Blocks that no rule reads, and that may hold credentials: `encryption`, `provider_meta`, `action`.
    pub other_blocks: Vec<Block>,
    /// A file of it did not parse, so what is not listed here may still be declared.
    pub incomplete: bool,
}

/// The arguments and nested blocks of a block, without meta-arguments. JSON syntax cannot tell the
/// two apart: there a list of objects is read as blocks, and one object as an argument.
#[derive(Clone, Debug, Default)]
pub struct Body {
    pub arguments: Vec<Argument>,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub name: String,
    pub name_span: Option<Span>,
    pub value: Expr,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    /// The block's type. For `dynamic "x"` that is `x`, and `body` is its `content`.
    pub name: String,
    /// The keyword and labels.
    pub header: Option<Span>,
    /// From the keyword to the closing brace. In JSON, the object.
    pub span: Option<Span>,
    pub dynamic: Option<Dynamic>,
    pub body: Body,
}

#[derive(Clone, Debug)]
pub struct Dynamic {
    pub for_each: Expr,
    pub iterator: String,
    /// Its `content` block.
    pub content: Option<Span>,
}

/// The meta-arguments that resources and module calls have in common.
#[derive(Clone, Debug, Default)]
pub struct Meta {
    /// Of the resource or the call.
    pub id: NodeId,
    pub count: Option<Argument>,
    pub for_each: Option<Argument>,
    /// OpenTofu's `lifecycle { enabled = ... }`.
    pub enabled: Option<Argument>,
    /// A resource's `provider`, or a call's `providers`.
    pub providers: Option<Argument>,
    /// A list of references.
    pub depends_on: Option<Argument>,
}

#[derive(Clone, Debug, Default)]
pub struct Resource {
    pub block: Block,
    pub meta: Meta,
    /// As written: `ignore_changes`, `prevent_destroy`, `replace_triggered_by`.
    pub lifecycle: Option<Block>,
    /// `provisioner` and `connection` blocks, whose expressions read the resource as `self`.
    pub provisioners: Vec<Block>,
    /// `NAME[.ALIAS]` from the `provider` argument.
    pub provider: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct ModuleCall {
    /// Its body holds the module's inputs.
    pub block: Block,
    pub meta: Meta,
    pub source: String,
    /// Its `source` and `version` arguments, which decide what the module is.
    pub choice: Vec<Argument>,
    /// `None` where the module is not installed.
    pub module: Option<Arc<Module>>,
}

#[derive(Clone, Debug, Default)]
pub struct Variable {
    pub constraint: Option<Expr>,
    pub default: Option<Argument>,
    /// Marked `sensitive` or `ephemeral`.
    pub sensitive: bool,
    /// With `nullable = false`, a null that is given stands for the default.
    pub refuses_null: bool,
    /// Where `nullable` is written.
    pub nullable: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct OutputBlock {
    pub value: Argument,
    pub sensitive: bool,
}

#[derive(Clone, Debug, Default)]
pub struct ProviderBlock {
    /// Its `name` is the provider's local name.
    pub block: Block,
    pub alias: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct RequiredProvider {
    /// Without its host, in lower case.
    pub source: Option<String>,
    pub constraint: Option<String>,
}

/// Its ends are relative to the module that holds it.
#[derive(Clone, Debug)]
pub struct MovedBlock {
    pub from: AttrPath,
    pub to: AttrPath,
    pub span: Option<Span>,
}

#[derive(Clone, Debug)]
pub struct ImportBlock {
    pub to: Expr,
    /// Its `id`, or else its `identity`.
    pub id: Option<Expr>,
    pub for_each: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct RemovedBlock {
    pub from: AttrPath,
    pub provisioners: Vec<Block>,
}

/// What a body says about one attribute path.
#[derive(Clone, Copy, Debug)]
pub enum Setting<'c> {
    /// The argument that holds the path, which may go on inside its value.
    Argument(&'c Argument),
    /// The path names this block.
    Block(&'c Block),
}

impl Default for NodeId {
    fn default() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Configuration {
    pub fn is_outline(&self) -> bool {
        matches!(self.origin, Origin::Outline)
    }

    pub fn tree(&self) -> Option<&Arc<dyn Tree>> {
        match &self.origin {
            Origin::Outline => None,
            Origin::Folder(tree) | Origin::SavedPlan(tree) => Some(tree),
        }
    }

    /// The folder that the user gave, or the top of a saved plan's sources.
    pub fn given_folder(&self) -> &Path {
        self.folder.as_deref().unwrap_or(Path::new(""))
    }

    /// The files that give root variables their values.
    pub fn variable_files(&self) -> impl Iterator<Item = &super::files::SourceFile> {
        let written = self.assignments.values().flatten().filter_map(Assignment::written);
        written.filter_map(|argument| argument.name_span.as_ref()).map(|span| &self.files[span.file])
    }

    /// Whether a source file or a variable file did not parse.
    pub fn lacks_a_file(&self) -> bool {
        self.lacks_variable_file || self.modules().iter().any(|(_, module)| module.incomplete)
    }
    pub fn module(&self, path: &[ModuleStep]) -> Option<&Module> {
        path.iter()
            .try_fold(&*self.root, |module, step| module.calls.get(step.name.as_str())?.module.as_deref())
    }

    /// The call that the last step of `path` names.
    pub fn call(&self, path: &[ModuleStep]) -> Option<&ModuleCall> {
        let (last, parent) = path.split_last()?;
        self.module(parent)?.calls.get(last.name.as_str())
    }

    pub fn resource(&self, address: &Address) -> Option<&Resource> {
        self.module(address.module())?.resources.get(address.local_name())
    }

    /// The header of a resource, or where that is in an installed module, of the nearest call that the user wrote.
    pub fn own_header(&self, address: &Address) -> Option<&Span> {
        let calls = (1..=address.module().len())
            .rev()
            .filter_map(|len| self.call(&address.module()[..len]))
            .map(|call| &call.block);
        let blocks = self.resource(address).map(|resource| &resource.block).into_iter().chain(calls);
        blocks.filter_map(|block| block.header.as_ref()).find(|header| !self.files[header.file].is_installed)
    }

    /// Every module that is installed, each with its path of calls (without keys), the root first.
    pub fn modules(&self) -> Vec<(Vec<ModuleStep>, &Module)> {
        let mut found = vec![(Vec::new(), &*self.root)];
        let mut next = 0;
        while let Some((path, module)) = found.get(next).cloned() {
            for (name, call) in &module.calls {
                let step = ModuleStep { name: name.into(), key: None };
                found.extend(call.module.as_deref().map(|child| ([&path[..], &[step]].concat(), child)));
            }
            next += 1;
        }
        found
    }

    pub fn source(&self, span: &Span) -> &str {
        self.files[span.file].text.get(span.range.clone()).unwrap_or_default()
    }
}

impl Module {
    /// Every expression outside `output` blocks, with the meta-arguments of the block that holds it.
    pub fn expressions(&self) -> Vec<(Option<&Meta>, &Expr)> {
        let resources = self.resources.values().map(|it| {
            (&it.meta, [&it.block].into_iter().chain(&it.lifecycle).chain(&it.provisioners).collect())
        });
        let calls = self.calls.values().map(|call| (&call.meta, vec![&call.block]));
        let in_blocks = resources.chain(calls).flat_map(|(meta, blocks): (_, Vec<&Block>)| {
            let repetition = meta.count.iter().chain(&meta.for_each).map(|argument| &argument.value);
            repetition.chain(blocks.into_iter().flat_map(Block::expressions)).map(move |it| (Some(meta), it))
        });
        let locals = self.locals.values().map(|local| &local.value);
        let providers = self.providers.iter().flat_map(|provider| provider.block.expressions());
        let imports = self.imports.iter().flat_map(|import| [&import.to].into_iter().chain(&import.id));
        in_blocks.chain(locals.chain(providers).chain(imports).map(|expr| (None, expr))).collect()
    }
}

impl Argument {
    /// From its name to the end of its value.
    pub fn span(&self) -> Option<Span> {
        self.name_span.as_ref()?.through(self.value.span.as_ref()?)
    }
}

impl Meta {
    /// The argument that decides which instances there are.
    pub fn repetition(&self) -> Option<&Argument> {
        self.count.as_ref().or(self.for_each.as_ref()).or(self.enabled.as_ref())
    }
    pub fn repeats(&self) -> bool {
        self.count.is_some() || self.for_each.is_some()
    }
}

impl Resource {
    pub fn lifecycle_argument(&self, name: &str) -> Option<&Argument> {
        self.lifecycle.as_ref()?.body.argument(name)
    }

    /// Whether destroying it runs a command.
    pub fn has_destroy_provisioner(&self) -> bool {
        runs_on_destroy(&self.provisioners)
    }

    /// Whether `ignore_changes` lists the path or something that contains it.
    pub fn ignores(&self, path: &AttrPath) -> bool {
        self.ignored_paths().iter().any(|ignored| path.starts_with(ignored))
    }

    pub fn ignores_part_of(&self, path: &AttrPath) -> bool {
        self.ignored_paths().iter().any(|ignored| path.overlaps(ignored))
    }

    /// `all` is the empty path.
    pub fn ignored_paths(&self) -> Vec<AttrPath> {
        let listed =
            self.lifecycle_argument("ignore_changes").into_iter().flat_map(|list| list.value.listed_paths());
        listed
            .map(|path| if matches!(path.first_name(), "all" | "*") { AttrPath::default() } else { path })
            .collect()
    }
}

impl RemovedBlock {
    pub fn has_destroy_provisioner(&self) -> bool {
        runs_on_destroy(&self.provisioners)
    }
}

fn runs_on_destroy(provisioners: &[Block]) -> bool {
    let mut times = provisioners.iter().filter_map(|block| block.body.argument("when"));
    times.any(|when| when.value.listed_paths() == [AttrPath::attr("destroy")])
}

impl Body {
    pub fn argument(&self, name: &str) -> Option<&Argument> {
        self.arguments.iter().find(|argument| argument.name == name)
    }

    pub fn blocks_named<'b>(&'b self, name: &str) -> impl Iterator<Item = &'b Block> {
        self.blocks.iter().filter(move |block| block.name == name)
    }

    /// Where `path` is set. Blocks are taken by position; where that cannot be done (no index, or
    /// a dynamic block among them), the first block that sets the rest of the path is taken.
    pub fn setting(&self, path: &AttrPath) -> Option<Setting<'_>> {
        let name = path.steps().first()?.name()?;
        if let Some(argument) = self.argument(name) {
            return Some(Setting::Argument(argument));
        }
        let mut blocks: Vec<&Block> = self.blocks_named(name).collect();
        let mut rest = &path.steps()[1..];
        if let [Step::Index(index), inner @ ..] = rest {
            rest = inner;
            if blocks.iter().all(|block| block.dynamic.is_none()) {
                blocks = blocks.get(*index).copied().into_iter().collect();
            }
        }
        if rest.is_empty() {
            return blocks.first().map(|block| Setting::Block(block));
        }
        let rest = AttrPath(rest.to_vec());
        blocks.into_iter().find_map(|block| block.body.setting(&rest))
    }

    /// Every expression in the body and its nested blocks.
    pub fn expressions(&self) -> Vec<&Expr> {
        let arguments = self.arguments.iter().map(|argument| &argument.value);
        arguments.chain(self.blocks.iter().flat_map(Block::expressions)).collect()
    }
}

impl Block {
    pub fn expressions(&self) -> Vec<&Expr> {
        self.dynamic.iter().map(|dynamic| &dynamic.for_each).chain(self.body.expressions()).collect()
    }
}

impl<'c> Setting<'c> {
    pub fn span(self) -> Option<&'c Span> {
        match self {
            Setting::Argument(argument) => argument.name_span.as_ref(),
            Setting::Block(block) => block.header.as_ref(),
        }
    }
}
