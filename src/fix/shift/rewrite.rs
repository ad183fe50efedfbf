//! The source side of a change from `count` to `for_each`: the blocks, and every reference to them.

use crate::eval::{Trait, has_trait};
use crate::fix::context::{FixContext, NOT_WRITTEN_OUT};
use crate::fix::text::Edit;
use crate::fix::text::syntax::Syntax;
use crate::model::address::ModuleStep;
use crate::model::config::{Meta, Module};
use crate::model::expr::{Expr, ExprKind};
use crate::model::files::Span;
use crate::model::{AttrPath, Set, Step, Value};

/// Members that name an element better than any other that happens to be unique.
const NAMING_MEMBERS: [&str; 3] = ["name", "key", "id"];

/// A resource, data source or module call.
#[derive(Clone)]
pub struct Counted<'w> {
    /// As a reference spells it.
    pub name: String,
    pub meta: &'w Meta,
}

/// Blocks that count over one list and read each other. They change together.
pub struct Family<'s, 'w> {
    context: &'s FixContext<'w>,
    pub module: &'w Module,
    pub list: &'w Expr,
    pub members: Vec<Counted<'w>>,
}

/// What gives an element its key.
pub enum Keying {
    Itself,
    Member(String),
}

impl<'w> Counted<'w> {
    pub fn named(module: &'w Module, name: &str) -> Option<Self> {
        let call = || Some(&module.calls.get(name.strip_prefix("module.")?)?.meta);
        Some(Self { name: name.into(), meta: module.resources.get(name).map(|it| &it.meta).or_else(call)? })
    }

    /// The `X` of `count = length(X)`.
    fn counted(&self) -> Option<&'w Expr> {
        length_of(&self.meta.count.as_ref()?.value)
    }
}

impl Keying {
    pub fn choose(family: &Family, lists: &[&[Value]]) -> Result<Self, String> {
        let first = lists.iter().find_map(|list| list.first()).unwrap_or(&Value::Null);
        let mut members: Vec<&str> = first.members().map(|(name, _)| name).collect();
        members.sort_by_key(|name| !NAMING_MEMBERS.contains(name));
        let mut keyings =
            [Keying::Itself].into_iter().chain(members.iter().map(|it| Keying::Member((*it).into())));
        let is_unique = |keying: &Keying| {
            let distinct =
                |list: &[Value]| list.iter().filter_map(|it| keying.key_of(it)).collect::<Set<_>>().len();
            lists.iter().all(|list| distinct(list) == list.len())
        };
        // A key is printed in every address, and Terraform refuses a sensitive one.
        let variable = family.list.reference().filter(|path| path.first_name() == "var");
        let variable = variable.and_then(|path| family.module.variables.get(path.names().nth(1)?));
        let found = keyings.find(is_unique).filter(|_| variable.is_none_or(|variable| !variable.sensitive));
        found.ok_or_else(|| "nothing in the list can serve as a key".into())
    }

    pub fn key_of<'v>(&self, element: &'v Value) -> Option<&'v str> {
        match self {
            Keying::Itself => element.as_str(),
            Keying::Member(name) if crate::credentials::is_credential_name(name) => None,
            Keying::Member(name) => element.member(name)?.as_str(),
        }
    }

    /// The key of the element that the expression `element` gives.
    fn applied_to(&self, element: &str) -> String {
        match self {
            Keying::Itself => element.into(),
            Keying::Member(name) => format!("{element}.{name}"),
        }
    }
}

impl<'s, 'w> Family<'s, 'w> {
    pub fn of(
        context: &'s FixContext<'w>,
        module: &'w Module,
        first: Counted<'w>,
    ) -> Result<Self, &'static str> {
        if module.incomplete {
            return Err("a file of its module does not parse");
        }
        // `count = length(other.block)` counts over whatever that block does.
        let list_of = |block: &Counted<'w>| {
            let counted = block.counted()?;
            let other = Counted::named(module, &counted.reference()?.to_string());
            other.map_or(Some(counted), |other| other.counted())
        };
        let list = list_of(&first).ok_or("its `count` is not the length of a named list")?;
        let names =
            module.resources.keys().cloned().chain(module.calls.keys().map(|it| format!("module.{it}")));
        let mut others: Vec<Counted> = names.filter_map(|name| Counted::named(module, &name)).collect();
        others
            .retain(|it| it.name != first.name && list_of(it).and_then(Expr::reference) == list.reference());
        let links: Vec<(Option<&Meta>, String)> = (module.expressions().into_iter())
            .flat_map(|(owner, expr)| expr.descendants().into_iter().map(move |inner| (owner, inner)))
            .filter_map(|(owner, expr)| Some((owner, block_named_by(expr.reference()?).to_string())))
            .collect();
        let reads = |reader: &Counted, read: &Counted| {
            links
                .iter()
                .any(|(owner, name)| *name == read.name && owner.is_some_and(|it| it.id == reader.meta.id))
        };
        let mut members = vec![first];
        while let Some(at) =
            others.iter().position(|it| members.iter().any(|to| reads(it, to) || reads(to, it)))
        {
            members.push(others.remove(at));
        }
        members.sort_by(|one, other| one.name.cmp(&other.name));
        Ok(Self { context, module, list, members })
    }

    pub fn has(&self, name: &str) -> bool {
        self.members.iter().any(|member| member.name == name)
    }

    /// The list in one use of the module.
    pub fn elements(&self, module: &[ModuleStep]) -> Option<Vec<Value>> {
        let list = self.context.evaluator().in_module(module, self.list).filter(|list| !list.is_secret())?;
        if let Value::List(elements) = list.partial() { Some(elements) } else { None }
    }

    pub fn rewrite(&self, keying: &Keying) -> Result<Vec<Edit>, String> {
        let imports = self.module.imports.iter().flat_map(|import| import.to.listed_paths());
        if imports.into_iter().any(|path| self.member_in(&path).is_some()) {
            return Err("an `import` block names it by index".into());
        }
        let mut edits = Vec::new();
        let list = self.list.reference().ok_or(NOT_WRITTEN_OUT)?.to_string();
        let for_each = match keying {
            Keying::Itself => format!("toset({list})"),
            Keying::Member(name) => format!("{{ for item in {list} : item.{name} => item }}"),
        };
        for count in self.members.iter().filter_map(|member| member.meta.count.as_ref()) {
            let (name, value) =
                count.name_span.clone().zip(count.value.span.clone()).ok_or(NOT_WRITTEN_OUT)?;
            let keyword = self.context.config.source(&name).replace("count", "for_each");
            let for_each = self.context.syntax(&value).expression(&for_each);
            edits.extend([Edit::Replace(name, keyword), Edit::Replace(value, for_each)]);
        }
        let mut rewriter = Rewriter { family: self, keying, list, edits };
        let outputs = self.module.outputs.values().map(|output| (None, &output.value.value));
        for (owner, expr) in self.module.expressions().into_iter().chain(outputs) {
            let member = self.members.iter().find(|it| owner.is_some_and(|owner| owner.id == it.meta.id));
            let is_its_count =
                member.and_then(|it| it.meta.count.as_ref()).is_some_and(|it| it.value.span == expr.span);
            if !is_its_count && !self.is_whole_trigger_list(expr) {
                rewriter.visit(expr, member.is_some())?;
            }
        }
        Ok(rewriter.edits)
    }

    /// `replace_triggered_by` takes only references, and one to a whole resource stays right.
    fn is_whole_trigger_list(&self, expr: &Expr) -> bool {
        let mut lists =
            self.module.resources.values().filter_map(|it| it.lifecycle_argument("replace_triggered_by"));
        let is_whole = |entry: &&Expr| entry.reference().is_some_and(|path| path.len() == 2);
        matches!(expr.kind, ExprKind::List(_))
            && expr.parts().iter().all(is_whole)
            && lists.any(|list| list.value.span == expr.span)
    }

    /// The member that a reference starts with, and the steps after its name.
    fn member_in<'p>(&self, path: &'p AttrPath) -> Option<(String, &'p [Step])> {
        let name = block_named_by(path);
        self.has(&name.to_string()).then(|| (name.to_string(), &path.steps()[name.len()..]))
    }
}

/// `X[KEY]`, `element(X, KEY)` or `element(X[*].REST, KEY)`, where `X` is a reference.
struct Pick<'e> {
    collection: &'e Expr,
    key: &'e Expr,
    /// For the `element` forms, the steps after the splat.
    element: Option<AttrPath>,
}

impl<'e> Pick<'e> {
    fn of(expr: &'e Expr) -> Option<Self> {
        let pick = match &expr.kind {
            ExprKind::Select { collection, key: Some(key), .. } => Self { collection, key, element: None },
            ExprKind::Call { name, arguments, .. } if has_trait(name, Trait::Indexes) => match &arguments[..]
            {
                [Expr { kind: ExprKind::Splat { collection, each }, .. }, key] => {
                    let ExprKind::Bound(path) = &each.kind else { return None };
                    Self { collection, key, element: Some(AttrPath(path.steps()[1..].to_vec())) }
                }
                [collection, key] => Self { collection, key, element: Some(AttrPath::default()) },
                _ => return None,
            },
            _ => return None,
        };
        pick.collection.reference().is_some().then_some(pick)
    }

    fn by_own_index(&self) -> bool {
        is_own_index(self.key)
    }

    fn name(&self) -> String {
        self.collection.reference().map(ToString::to_string).unwrap_or_default()
    }
}

struct Rewriter<'r, 's, 'w> {
    family: &'r Family<'s, 'w>,
    keying: &'r Keying,
    list: String,
    edits: Vec<Edit>,
}

impl Rewriter<'_, '_, '_> {
    /// Inside the family `count.index` is gone. Outside it, a reference must keep its order.
    fn visit(&mut self, expr: &Expr, inside: bool) -> Result<(), String> {
        let (list, family) = (&self.list, self.family);
        let is_keyed =
            |pick: &Pick| pick.by_own_index() && (pick.name() == *list || family.has(&pick.name()));
        if let Some(pick) = Pick::of(expr).filter(|pick| inside && is_keyed(pick)) {
            let name = pick.name();
            let picked = match self.keying {
                _ if family.has(&name) => format!("{name}[each.key]"),

                Keying::Itself => "each.key".into(),
                Keying::Member(_) => "each.value".into(),
            };
            return self.replace_pick(expr, &pick, &picked);
        }
        if inside && is_own_index(expr) {
            return self.replace_within(expr, "count.index", &format!("index({list}, each.value)"));
        }
        let is_member = |expr: &Expr| expr.reference().is_some_and(|path| family.has(&path.to_string()));
        if length_of(expr).is_some_and(is_member) {
            return Ok(());
        }
        if let Some(pick) =
            Pick::of(expr).filter(|it| it.element.is_none() && is_member(it.collection) && it.by_own_index())
        {
            let picked =
                format!("{}[{}]", pick.name(), self.keying.applied_to(&format!("{list}[count.index]")));
            return self.replace_pick(expr, &pick, &picked);
        }
        let Some((name, rest)) = expr.reference().and_then(|path| family.member_in(path)) else {
            return expr.parts().into_iter().try_for_each(|part| self.visit(part, inside));
        };
        let (old, new) = match rest.first() {
            Some(Step::Index(index)) => (
                [format!("{name}.{index}")]
                    .into_iter()
                    .find(|old| self.source(expr).contains(old))
                    .unwrap_or(format!("{name}[{index}]")),
                format!("{name}[{}]", self.keying.applied_to(&format!("{list}[{index}]"))),
            ),
            _ => (name.clone(), format!("[for item in {list} : {name}[{}]]", self.keying.applied_to("item"))),
        };
        self.replace_within(expr, &old, &new)
    }

    fn source(&self, expr: &Expr) -> &str {
        expr.span.as_ref().map_or("", |span| self.family.context.config.source(span))
    }

    /// The span of an expression that is all of a template takes in the quotes.
    fn replace_within(&mut self, expr: &Expr, old: &str, new: &str) -> Result<(), String> {
        let span = expr.span.as_ref().ok_or(NOT_WRITTEN_OUT)?;
        let start =
            span.range.start + self.family.context.config.source(span).find(old).ok_or(NOT_WRITTEN_OUT)?;
        self.push(Span { file: span.file, range: start..start + old.len() }, new);
        Ok(())
    }

    fn replace_pick(&mut self, expr: &Expr, pick: &Pick, picked: &str) -> Result<(), String> {
        let config = self.family.context.config;
        let spans = expr.span.as_ref().zip(pick.collection.span.as_ref()).zip(pick.key.span.as_ref());
        let ((whole, collection), key) = spans.ok_or(NOT_WRITTEN_OUT)?;
        let text = &config.files[whole.file].text;
        let (start, closer) = match pick.element {
            Some(_) => (text[..collection.range.start].rfind("element"), ')'),
            None => (Some(collection.range.start), ']'),
        };
        let end = text[key.range.end..].find(closer).map(|offset| key.range.end + offset + 1);
        let (start, end) = start.zip(end).ok_or(NOT_WRITTEN_OUT)?;
        let rest = pick.element.iter().filter(|rest| !rest.is_empty()).map(|rest| format!(".{rest}"));
        self.push(
            Span { file: whole.file, range: start..end },
            &(picked.to_owned() + &rest.collect::<String>()),
        );
        Ok(())
    }

    /// In JSON these edits land inside a string.
    fn push(&mut self, span: Span, text: &str) {
        let native = self.family.context.syntax(&span) == Syntax::Native;
        let text = if native { text.to_owned() } else { text.replace('\\', "\\\\").replace('"', "\\\"") };
        self.edits.push(Edit::Replace(span, text));
    }
}

fn block_named_by(reference: &AttrPath) -> AttrPath {
    reference.prefix(if reference.first_name() == "data" { 3 } else { 2 })
}

fn is_own_index(expr: &Expr) -> bool {
    expr.reference().is_some_and(|path| path.names().eq(["count", "index"]))
}

fn length_of(expr: &Expr) -> Option<&Expr> {
    match &expr.kind {
        ExprKind::Call { name, arguments, .. } if has_trait(name, Trait::Counts) => arguments.first(),
        _ => None,
    }
}
