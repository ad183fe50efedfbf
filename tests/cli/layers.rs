//! Holds the source to the rules in docs/architecture.md. It reads tokens, and follows `mod` as the
//! compiler does, so that no spelling, comment or file name hides anything.

use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

const LAYERS: &[&str] = &[
    "support",
    "credentials",
    "model",
    "compare",
    "input",
    "eval",
    "knowledge",
    "join",
    "diagnose",
    "redact",
    "fix",
    "report",
    "gate",
    "output",
    "analysis",
    "cli",
];

/// The ends of the paths by which a program changes a file, starts another or opens a connection.
const EFFECTS: &str = "process::Command process::exit std::net::TcpStream std::net::TcpListener std::net::UdpSocket \
    unix::net OpenOptions DirBuilder File::create File::create_new File::options fs::write fs::copy fs::rename \
    fs::create_dir fs::create_dir_all fs::remove_file fs::remove_dir fs::remove_dir_all fs::hard_link fs::symlink \
    fs::set_permissions tempfile nix";
/// Under another name, or by a glob, these would hide one of those.
const KEEP_THEIR_NAMES: [&str; 5] = ["std", "fs", "File", "process", "net"];

/// What one module says outside its tests. An inline module is one of its own.
#[derive(Default)]
struct Module {
    /// From the crate's root.
    name: Vec<String>,
    /// With `use` trees multiplied out. A renamed path ends in `as`, and a glob in `*`.
    paths: Vec<Vec<String>>,
    literals: Vec<String>,
    /// Ways to bring in code that this reader does not follow.
    detours: Vec<String>,
    /// Those without a body are in files.
    children: Vec<(String, Option<TokenStream>)>,
}

fn is(token: Option<&TokenTree>, text: &str) -> bool {
    token.is_some_and(|token| !matches!(token, TokenTree::Group(_)) && token.to_string() == text)
}

fn inside(token: Option<&TokenTree>, delimiter: Delimiter) -> Option<TokenStream> {
    match token? {
        TokenTree::Group(group) if group.delimiter() == delimiter => Some(group.stream()),
        _ => None,
    }
}

impl Module {
    fn new(name: Vec<String>, code: TokenStream) -> Self {
        let mut module = Self { name, ..Self::default() };
        module.read(code, &[]);
        module
    }

    /// `prefix` is the path that leads to these tokens, where they are the braces of a `use` tree.
    fn read(&mut self, code: TokenStream, prefix: &[String]) {
        let tokens: Vec<TokenTree> = code.into_iter().collect();
        let mut rest = &tokens[..];
        while let Some(token) = rest.first() {
            let taken = match token {
                _ if is(Some(token), "#") && inside(rest.get(1), Delimiter::Bracket).is_some() => {
                    self.attribute(rest)
                }
                _ if is(Some(token), "pub") && inside(rest.get(1), Delimiter::Parenthesis).is_some() => 2,
                _ if is(Some(token), "mod") => {
                    self.children.push((rest[1].to_string(), inside(rest.get(2), Delimiter::Brace)));
                    3
                }
                TokenTree::Ident(_) => self.path(rest, prefix),
                TokenTree::Punct(star) if star.as_char() == '*' && !prefix.is_empty() => {
                    self.path(rest, prefix)
                }
                TokenTree::Group(group) => {
                    self.read(group.stream(), prefix);
                    1
                }
                TokenTree::Literal(literal) => {
                    self.literals.push(literal.to_string());
                    1
                }
                TokenTree::Punct(_) => 1,
            };
            rest = &rest[taken..];
        }
    }

    /// Returns how many tokens it took: with `#[cfg(test)]`, those of the item too.
    fn attribute(&mut self, tokens: &[TokenTree]) -> usize {
        let content = inside(tokens.get(1), Delimiter::Bracket).unwrap();
        let text = content.to_string().replace(' ', "");
        if matches!(&*text, "cfg(test)" | "cfg(any(test,fuzzing))") {
            let ends = |token| is(token, ";") || is(token, ",") || inside(token, Delimiter::Brace).is_some();
            return tokens.iter().position(|token| ends(Some(token))).map_or(tokens.len(), |end| end + 1);
        }
        if !text.starts_with("doc=") {
            if text.starts_with("path=") || text.contains(",path=") || text.contains("macro_") {
                self.detours.push(text);
            }
            self.read(content, &[]);
        }
        2
    }

    /// Reads the path that the tokens start with, and returns how many it took.
    fn path(&mut self, tokens: &[TokenTree], prefix: &[String]) -> usize {
        let (mut path, mut at) = (prefix.to_vec(), 0);
        loop {
            if let Some(tree) = inside(tokens.get(at), Delimiter::Brace) {
                self.read(tree, &path);
                return at + 1;
            }
            path.push(tokens[at].to_string().trim_start_matches("r#").into());
            at += 1;
            if !(is(tokens.get(at), ":") && is(tokens.get(at + 1), ":") && at + 2 < tokens.len()) {
                break;
            }
            at += 2;
        }
        if path.last().is_some_and(|last| last == "include") && is(tokens.get(at), "!") {
            self.detours.push("include!".into());
        }
        path.retain(|step| step != "self");
        path.extend(is(tokens.get(at), "as").then(|| "as".into()));
        self.paths.push(path);
        at
    }

    /// It and all that it declares, from the files below `folder`.
    fn with_descendants(mut self, folder: &Path) -> Vec<Module> {
        let mut modules = Vec::new();
        for (child, body) in std::mem::take(&mut self.children) {
            let name = [&self.name[..], &[child]].concat();
            let code = body.unwrap_or_else(|| {
                let stem = folder.join(name.join("/"));
                tokens_of(&if stem.join("mod.rs").exists() {
                    stem.join("mod.rs")
                } else {
                    stem.with_extension("rs")
                })
            });
            modules.extend(Module::new(name, code).with_descendants(folder));
        }
        modules.push(self);
        modules
    }

    /// Whatever may lead to a layer outside `allowed`. The crate's root is no layer, and has them all.
    fn strays(&self, allowed: &[&str]) -> Vec<String> {
        let is_stray = |path: &&Vec<String>| {
            let ups = path.iter().take_while(|step| *step == "super").count();
            let below_root = match path.first().map(String::as_str) {
                Some("crate") => path.get(1),
                Some("super") if ups >= self.name.len() => path.get(ups),
                _ => return false,
            };
            below_root.is_none_or(|layer| !allowed.contains(&layer.as_str()))
        };
        self.paths.iter().filter(is_stray).map(|path| path.join("::")).chain(self.detours.clone()).collect()
    }

    fn effects(&self) -> Vec<String> {
        let renamings =
            KEEP_THEIR_NAMES.iter().flat_map(|name| [format!("{name}::as"), format!("{name}::*")]);
        let banned: Vec<String> = EFFECTS
            .split_whitespace()
            .map(String::from)
            .chain(renamings)
            .map(|end| format!("::{end}::"))
            .collect();
        let paths = self.paths.iter().map(|path| format!("::{}::", path.join("::")));
        paths.filter(|path| banned.iter().any(|end| path.contains(end))).collect()
    }
}

fn source_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn tokens_of(file: &Path) -> TokenStream {
    let text = std::fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    text.parse().unwrap()
}

fn root() -> Module {
    Module::new(Vec::new(), tokens_of(&source_folder().join("lib.rs")))
}

/// Every module but the root.
fn modules() -> impl Iterator<Item = Module> {
    root().with_descendants(&source_folder()).into_iter().filter(|module| !module.name.is_empty())
}

/// The modules of `code`, as if it were `model/plan.rs`.
fn sample(code: &str) -> Vec<Module> {
    Module::new(vec!["model".into(), "plan".into()], code.parse().unwrap()).with_descendants(Path::new(""))
}

#[track_caller]
fn assert_no_module_has(faults: impl Fn(&Module) -> Vec<String>) {
    let found: Vec<_> = modules().map(|module| (module.name.join("::"), faults(&module))).collect();
    assert!(found.len() > LAYERS.len());
    assert_eq!(found.into_iter().filter(|(_, faults)| !faults.is_empty()).collect::<Vec<_>>(), []);
}

#[test]
fn every_module_of_the_crate_is_a_layer() {
    let root = root();
    assert_eq!(root.children.iter().map(|(name, _)| name).collect::<Vec<_>>(), LAYERS);
    // `extern crate self as top` would be a way to the root by another name.
    assert!(root.detours.is_empty() && !root.paths.iter().any(|path| path == &["extern"]));
}

#[test]
fn no_layer_imports_a_later_one() {
    assert_no_module_has(|module| {
        module.strays(&LAYERS[..=LAYERS.iter().position(|layer| *layer == module.name[0]).unwrap()])
    });
}

#[test]
fn no_spelling_of_an_import_slips_past() {
    let strays = |code| sample(code).iter().flat_map(|module| module.strays(&["model"])).count();
    for code in [
        "use crate::{model::{A, B}}; use super::C; pub(crate) fn f() {}",
        "mod inner { use super::super::D; }",
        "/* crate::cli */ const TEXT: &str = \"crate::cli\";",
        "#[cfg(test)] mod tests { use crate::cli; }",
    ] {
        assert_eq!(strays(code), 0, "{code}");
    }
    for code in [
        "use crate::cli::run;",
        "use crate :: /* */ r#cli;",
        "use crate::{model, cli};",
        "use {crate::{{cli}}};",
        "use crate::Report;",
        "use crate::*;",
        "use crate as top;",
        "use crate::{self as top};",
        "use super::{super::cli};",
        "use self::super::super::*;",
        "fn f() { format!(\"{}\", super::super::cli::run()) }",
        "macro_rules! m { () => { $crate::cli::run() } }",
        "#[derive(crate::cli::Thing)] struct S;",
        "#[cfg(test)] mod tests {} use crate::cli;",
        "mod tests { use crate::cli; }",
        "#[path = \"../cli\"] mod inner {}",
        "include!(\"../cli/mod.rs\");",
    ] {
        assert_ne!(strays(code), 0, "{code}");
    }
}

#[test]
fn only_the_command_line_writes_files_or_starts_programs() {
    assert_no_module_has(|module| if module.name[0] == "cli" { Vec::new() } else { module.effects() });
}

#[test]
fn no_spelling_of_an_effect_slips_past() {
    let effects = |code| sample(code)[0].effects().len();
    assert_eq!(effects("use std::fs::{self, File}; fn f() { fs::read(File::open(x)) }"), 0);
    for code in [
        "use std::process::{Command as Run};",
        "use std::{fs::{read, write}};",
        "use std::fs as disk;",
        "use std::fs::{self as disk};",
        "use std::process::*;",
        "fn f() { File::options().append(true) }",
        "fn f() { ::std::fs::remove_dir_all(x) }",
    ] {
        assert_ne!(effects(code), 0, "{code}");
    }
}

#[test]
fn rules_name_no_resource_type_of_a_packed_provider() {
    let files = std::fs::read_dir(source_folder().join("knowledge/packs")).unwrap().flatten();
    let files = files.filter(|file| file.path().extension().is_some_and(|end| end == "toml"));
    let packs =
        files.map(|file| std::fs::read_to_string(file.path()).unwrap().parse::<toml::Table>().unwrap());
    let prefixes: Vec<_> = packs.flat_map(|pack| pack["type_prefixes"].as_array().unwrap().clone()).collect();
    assert!(!prefixes.is_empty());
    let names_type = |literal: &&String| {
        let mut words = literal.split(|c: char| !c.is_alphanumeric() && c != '_');
        words.any(|word| prefixes.iter().any(|prefix| word.starts_with(prefix.as_str().unwrap())))
    };
    assert_no_module_has(|module| match module.name[0].as_str() {
        "diagnose" | "join" | "fix" => module.literals.iter().filter(names_type).cloned().collect(),
        _ => Vec::new(),
    });
}
