//! What a `terragrunt.hcl` says, as far as it takes no run of Terragrunt: its `source` and `inputs`.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::functions::{Trait, has_trait};
use super::origin::Role;
use super::scope::Scope;
use super::value::{Data, Evaluated, Member, NoValue, ObjectKind};
use super::{Evaluator, Moment, Nothing};
use crate::input::hcl::{self, Structure};
use crate::model::config::{Argument, Configuration};
use crate::model::expr::Expr;
use crate::model::files::Notation;
use crate::support::paths::{absolute, portable, relative, repository_of};

pub const FILE_NAME: &str = "terragrunt.hcl";

/// A file that is being read for a unit. Both paths are absolute.
pub struct UnitFile {
    unit: PathBuf,
    folder: PathBuf,
}

/// The `terraform.source` of the unit in the configuration's folder, which need have no module yet.
pub fn source(empty: &Configuration) -> Option<Result<String, NoValue>> {
    let (evaluator, unit) = (Evaluator::new(empty, &Nothing, Moment::Stored), absolute(empty.given_folder()));
    let read = evaluator.unit_file(&unit, &unit.join(FILE_NAME));
    let source = evaluator.member(&read, "source");
    (!source.is_null()).then(|| evaluator.text_of(&source).map(|text| text.to_string()))
}

fn object(members: Vec<Member>) -> Evaluated {
    Data::object(ObjectKind::Object, members).inherited()
}

impl Evaluator<'_> {
    pub(super) fn unit_inputs(&self) -> Option<Evaluated> {
        let file = absolute(&self.config.settings.unit.as_ref()?.file);
        Some(self.remembered(&self.caches.unit, "inputs", || {
            self.member(&self.unit_file(file.parent().unwrap_or(&file), &file), "inputs")
        }))
    }

    /// An object of the file's `locals`, and its `inputs` and `source` with those of the files that it includes.
    fn unit_file(&self, unit: &Path, path: &Path) -> Evaluated {
        self.remembered(&self.caches.unit, &portable(&unit.join("|").join(relative(unit, path))), || {
            let parse = |file| {
                hcl::body(&self.config.files[file].text, file)
                    .map_err(|_| NoValue::unresolved("a Terragrunt file does not parse"))
            };
            let mut scope = Scope::apart(Notation::Expression);
            scope.unit_file = Some(Rc::new(UnitFile {
                unit: unit.to_owned(),
                folder: path.parent().unwrap_or(path).to_owned(),
            }));
            self.text_file(path)
                .and_then(parse)
                .map_or_else(|why| self.dead_end(why), |body| self.unit_body(unit, scope, &body))
        })
    }

    fn unit_body(&self, unit: &Path, mut scope: Scope, body: &Structure) -> Evaluated {
        let blocks = |keyword: &'static str| body.blocks.iter().filter(move |block| block.keyword == keyword);
        let argument = |body: &'_ Structure, name: &str| {
            body.arguments.iter().find(|argument| argument.name == name).cloned()
        };
        for name in ["dependency", "feature", "values"] {
            scope = scope
                .binding(name, self.dead_end(NoValue::unresolved(format!("only Terragrunt knows `{name}`"))));
        }
        let (mut included, mut inherited) = (Vec::new(), Vec::new());
        for block in blocks("include") {
            let text =
                |name| argument(&block.body, name).map(|it| self.text_of(&self.expr(&scope, &it.value)));
            let read = match text("path") {
                Some(Ok(path)) => self.unit_file(unit, &absolute(&unit.join(&*path))),
                _ => self.dead_end(NoValue::unresolved("the path of an `include` cannot be worked out")),
            };
            included.push(Member::new(block.labels.first().map_or("", String::as_str), read.clone()));
            inherited.push((read, text("merge_strategy").and_then(Result::ok).unwrap_or("shallow".into())));
        }
        let unlabelled = included.iter().find(|it| it.name.is_empty()).map(|it| it.value.clone());
        scope = scope.binding("include", unlabelled.unwrap_or_else(|| object(included)));
        let locals =
            self.unit_locals(&scope, blocks("locals").flat_map(|block| &block.body.arguments).collect());
        scope = scope.binding("local", locals.clone());
        inherited.retain(|(_, strategy)| &**strategy != "no_merge");
        let own = |written: Option<Argument>| written.map(|it| self.expr(&scope, &it.value));
        let all = |name: &str, own: Option<Evaluated>| {
            inherited.iter().map(|(read, _)| self.member(read, name)).chain(own).collect::<Vec<_>>()
        };
        let sources =
            all("source", own(blocks("terraform").find_map(|block| argument(&block.body, "source"))));
        let layers = all("inputs", own(argument(body, "inputs")));
        let mut inputs = self.call(&scope, None, "merge", layers.clone(), false);
        if inherited.iter().any(|(_, strategy)| &**strategy == "deep") {
            // A collection that two files set is merged member by member, which is not done here.
            let is_merged = |it: &Member| {
                it.value.depth() > 0
                    && layers.iter().filter(|layer| layer.member(&it.name).is_some()).count() > 1
            };
            let lost = || self.dead_end(NoValue::unresolved("Terragrunt merges it deeply"));
            let members = inputs
                .members()
                .iter()
                .map(|it| if is_merged(it) { Member::new(&it.name, lost()) } else { it.clone() });
            inputs = if inputs.missing().is_none() { object(members.collect()) } else { inputs };
        }
        let source = sources.into_iter().rfind(|source| !source.is_null()).unwrap_or_else(Self::null);
        object(vec![
            Member::new("locals", locals),
            Member::new("inputs", inputs),
            Member::new("source", source),
        ])
    }

    /// Each after those that it reads.
    fn unit_locals(&self, scope: &Scope, mut pending: Vec<&Argument>) -> Evaluated {
        let mut done: Vec<Member> = Vec::new();
        while !pending.is_empty() && self.spend(pending.len() + done.len()).is_ok() {
            let waits = |local: &Argument| {
                let reads = local.value.descendants().into_iter().filter_map(Expr::reference);
                reads
                    .filter(|path| path.first_name() == "local")
                    .any(|path| pending.iter().any(|it| path.names().nth(1) == Some(&it.name)))
            };
            let next = pending.remove(pending.iter().position(|local| !waits(local)).unwrap_or(0));
            let value = self.expr(&scope.binding("local", object(done.clone())), &next.value);
            done.push(Member::new(
                &next.name,
                self.name(format!("local.{}", next.name), Role::Shared, Some(next), value),
            ));
        }
        object(done)
    }

    /// `None` where it is one of Terraform's own functions, whose path argument is then made absolute.
    pub(super) fn terragrunt_call(
        &self,
        file: &UnitFile,
        name: &str,
        arguments: &mut [Evaluated],
    ) -> Option<Evaluated> {
        let text = |path: &Path| {
            Some(
                Data::string(Some(portable(path)).filter(|it| !it.is_empty()).unwrap_or(".".into()))
                    .inherited(),
            )
        };
        let first = arguments.first().and_then(Evaluated::as_str).map(str::to_owned);
        match name {
            "get_terragrunt_dir" | "get_original_terragrunt_dir" => text(&file.unit),
            "get_parent_terragrunt_dir" if file.folder != file.unit => text(&file.folder),
            "path_relative_to_include" if file.folder != file.unit => {
                text(&relative(&file.folder, &file.unit))
            }
            "path_relative_from_include" if file.folder != file.unit => {
                text(&relative(&file.unit, &file.folder))
            }
            "get_repo_root" => text(&repository_of(&file.unit)?),
            "get_path_to_repo_root" => text(&relative(&file.unit, &repository_of(&file.unit)?)),
            "get_path_from_repo_root" => text(&relative(&repository_of(&file.unit)?, &file.unit)),
            "find_in_parent_folders" => {
                let name = if arguments.is_empty() { FILE_NAME.into() } else { first? };
                let mut candidates = file.unit.ancestors().skip(1).map(|folder| folder.join(&name));
                let found =
                    candidates.find(|path| self.file_exists(&portable(path)).is_ok_and(|exists| exists));
                found.and_then(|path| text(&path)).or_else(|| arguments.get(1).cloned())
            }
            "read_terragrunt_config" => {
                let path = absolute(&file.unit.join(first?));
                let is_absent = self.file_exists(&portable(&path)).is_ok_and(|exists| !exists);
                Some(
                    arguments
                        .get(1)
                        .filter(|_| is_absent)
                        .cloned()
                        .unwrap_or_else(|| self.unit_file(path.parent().unwrap_or(&path), &path)),
                )
            }
            _ => {
                if let Some(path) = first.filter(|_| has_trait(name, Trait::ReadsFiles)) {
                    arguments[0].data = Data::string(portable(&absolute(&file.unit.join(path))));
                }
                None
            }
        }
    }
}
