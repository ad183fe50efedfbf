//! A configuration: read from source files, or the outline that plan JSON carries, which has no spans.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::address::{Address, ModuleStep};
use super::document::InputId;
use super::expr::Expr;
use super::path::{AttrPath, Step};
use super::tool::Program;
use super::version::Version;

pub const DEFAULT_WORKSPACE: &str = "default";

#[derive(Debug, Default)]
pub struct Configuration {
    pub input: InputId,
    /// The root module's folder. `None` for an outline, and for the sources inside a saved plan.
    pub folder: Option<PathBuf>,
    /// The program whose files were read: OpenTofu also reads `.tofu` files.
    pub program: Program,
    /// What `terraform.workspace` is, where that is known.
    pub workspace: Option<String>,
    pub files: Vec<SourceFile>,
    pub root: Arc<Module>,
    /// Root variables as the variable files that load by themselves set them. The last file wins.
    pub variable_values: BTreeMap<String, Argument>,
    /// The lock file's versions, by provider source without its host.
    pub locked_providers: BTreeMap<String, Version>,
}

#[derive(Debug)]
pub struct SourceFile {
    /// As the user would type it: below the folder that was given.
    pub path: PathBuf,
    /// The text as it is on disk, with its line ends and any UTF-8 mark. Spans index into it.
    pub text: String,
    /// False where it is not UTF-8 on disk, lies in a saved plan, or is under `.terraform/`.
    pub editable: bool,
}

/// Bytes of `Configuration::files[file]`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: usize,
    pub range: Range<usize>,
}

/// One folder of source files, with its overrides merged in. Calls of one folder share it.
#[derive(Debug, Default)]
pub struct Module {
    /// Its positions in `Configuration::files`, without override files.
    pub files: Vec<usize>,
    /// By `[data.]TYPE.NAME`.
    pub resources: BTreeMap<String, Resource>,
    pub calls: BTreeMap<String, ModuleCall>,
    pub locals: BTreeMap<String, Argument>,
    pub variables: BTreeMap<String, Variable>,
    pub outputs: BTreeMap<String, OutputBlock>,
    pub providers: Vec<ProviderBlock>,
    /// By local name.
    pub required_providers: BTreeMap<String, RequiredProvider>,
    /// `from` and `to` of each `moved` block, relative to this module.
    pub moved: Vec<(AttrPath, AttrPath)>,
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
    pub count: Option<Argument>,
    pub for_each: Option<Argument>,
    /// A list of references.
    pub depends_on: Option<Argument>,
}

#[derive(Clone, Debug, Default)]
pub struct Resource {
    pub block: Block,
    pub meta: Meta,
    /// As written: `ignore_changes`, `prevent_destroy`, `replace_triggered_by`, OpenTofu's `enabled`.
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
    /// `None` where the module is not installed.
    pub module: Option<Arc<Module>>,
}

#[derive(Clone, Debug, Default)]
pub struct Variable {
    pub default: Option<Argument>,
    pub sensitive: bool,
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

impl Configuration {
    pub fn module(&self, path: &[ModuleStep]) -> Option<&Module> {
        path.iter().try_fold(&*self.root, |module, step| module.calls.get(&step.name)?.module.as_deref())
    }

    /// The call that the last step of `path` names.
    pub fn call(&self, path: &[ModuleStep]) -> Option<&ModuleCall> {
        let (last, parent) = path.split_last()?;
        self.module(parent)?.calls.get(&last.name)
    }

    pub fn resource(&self, address: &Address) -> Option<&Resource> {
        self.module(address.module())?.resources.get(&address.local_name())
    }

    /// Every module that is installed, each with its path of calls (without keys), the root first.
    pub fn modules(&self) -> Vec<(Vec<ModuleStep>, &Module)> {
        let mut found = vec![(Vec::new(), &*self.root)];
        let mut next = 0;
        while let Some((path, module)) = found.get(next).cloned() {
            for (name, call) in &module.calls {
                let step = ModuleStep { name: name.clone(), key: None };
                found.extend(call.module.as_deref().map(|child| ([&path[..], &[step]].concat(), child)));
            }
            next += 1;
        }
        found
    }

    pub fn source(&self, span: &Span) -> &str {
        self.files.get(span.file).and_then(|file| file.text.get(span.range.clone())).unwrap_or_default()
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

impl Span {
    pub fn through(&self, last: &Span) -> Option<Span> {
        (self.file == last.file).then_some(Span { file: self.file, range: self.range.start..last.range.end })
    }
}

impl Meta {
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
        self.lifecycle_argument("ignore_changes").is_some_and(|list| {
            list.value
                .listed_paths()
                .iter()
                .any(|ignored| path.starts_with(ignored) || matches!(ignored.first_name(), "all" | "*"))
        })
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
