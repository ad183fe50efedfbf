//! The instances of modules and resources that `count`, `for_each` and `enabled` give.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use super::Evaluator;
use super::limits::MOST_INSTANCES;
use super::number::Number;
use super::origin::{Choice, Origin, Role};
use super::scope::{Memo, Scope};
use super::value::{Data, Evaluated, Gap, ListKind, Marks, Member, NoValue, ObjectKind};
use crate::model::address::{ModuleStep, module_prefix};
use crate::model::config::{Configuration, Meta, Module, Resource};
use crate::model::{Address, AttrPath, Key, Map, Mode, Set};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ModuleId(usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ResourceId(usize);

const ROOT: ModuleId = ModuleId(0);

#[derive(Default)]
pub struct ModuleInstance {
    pub path: Vec<ModuleStep>,
    /// `None` where it is not installed.
    pub module: Option<Arc<Module>>,
    pub parent: Option<ModuleId>,
    pub locals: Memo,
    pub variables: Memo,
    pub outputs: Memo,
    pub splats: Memo,
    /// These are by the name that references use: `TYPE.NAME`, `data.TYPE.NAME`, `module.NAME`.
    repetitions: Memo,
    blocks: Memo,
    children: RefCell<Map<ModuleStep, ModuleId>>,
    resources: RefCell<Map<(String, Option<Key>), ResourceId>>,
}

pub struct ResourceInstance {
    pub address: Address,
    module: ModuleId,
    name: Rc<str>,
    /// What its block sets, and what its readers get.
    pub settings: Memo,
    pub attributes: Memo,
}

/// One instance of a block of a scope's module.
#[derive(Clone)]
pub struct Repeated {
    pub block: Rc<str>,
    pub key: Option<Key>,
}

/// Every resource instance that the configuration asks for.
#[derive(Default)]
pub struct Declared {
    pub instances: Vec<Address>,
    /// The resources and module calls whose instances cannot be told, and why.
    pub unexpanded: Vec<(String, NoValue)>,
}

impl ModuleInstance {
    pub fn root(config: &Configuration) -> Self {
        Self { module: Some(Arc::clone(&config.root)), ..Self::default() }
    }
}

fn meta_of<'m>(module: &'m Module, block: &str) -> Option<&'m Meta> {
    let call = || Some(&module.calls.get(block.strip_prefix("module.")?)?.meta);
    module.resources.get(block).map(|resource| &resource.meta).or_else(call)
}

fn address_of(module: &[ModuleStep], block: &str, key: Option<Key>) -> Address {
    let mode = [Mode::Data, Mode::Ephemeral].into_iter().find(|mode| block.starts_with(mode.prefix()));
    let mode = mode.unwrap_or(Mode::Managed);
    let (type_name, name) = block[mode.prefix().len()..].split_once('.').unwrap_or_default();
    Address::new(module.to_vec(), mode, type_name, name, key)
}

impl Evaluator<'_> {
    pub(super) fn module(&self, id: ModuleId) -> &ModuleInstance {
        &self.modules[id.0]
    }

    pub(super) fn installed(&self, id: ModuleId) -> Result<&Module, NoValue> {
        let instance = self.module(id);
        let name = || module_prefix(&instance.path).trim_end_matches('.').to_owned();
        instance.module.as_deref().ok_or_else(|| NoValue::unresolved(format!("{} is not installed", name())))
    }

    pub(super) fn instance(&self, id: ResourceId) -> (&ResourceInstance, &Resource) {
        let instance = &self.resources[id.0];
        let module = self.module(instance.module).module.as_deref().unwrap_or(&self.config.root);
        (instance, &module.resources[&*instance.name])
    }

    fn child(&self, parent: ModuleId, step: &ModuleStep) -> Option<ModuleId> {
        let above = self.module(parent);
        let call = above.module.as_ref()?.calls.get(step.name.as_str())?;
        let add = || {
            let path = [&above.path[..], std::slice::from_ref(step)].concat();
            ModuleId(self.modules.push(ModuleInstance {
                path,
                module: call.module.clone(),
                parent: Some(parent),
                ..Default::default()
            }))
        };
        Some(*above.children.borrow_mut().entry(step.clone()).or_insert_with(add))
    }

    pub(super) fn module_at(&self, path: &[ModuleStep]) -> Option<ModuleId> {
        path.iter().try_fold(ROOT, |parent, step| self.child(parent, step))
    }

    fn resource_in(&self, module: ModuleId, name: &str, key: Option<Key>) -> ResourceId {
        let home = self.module(module);
        *home.resources.borrow_mut().entry((name.into(), key.clone())).or_insert_with(|| {
            let (address, settings, attributes) =
                (address_of(&home.path, name, key), Memo::default(), Memo::default());
            ResourceId(self.resources.push(ResourceInstance {
                address,
                module,
                name: name.into(),
                settings,
                attributes,
            }))
        })
    }

    /// Whether or not `count` or `for_each` gives this key.
    pub(super) fn resource_at(&self, address: &Address) -> Option<ResourceId> {
        let (module, name) = (self.module_at(address.module())?, address.local_name());
        self.module(module).module.as_ref()?.resources.get(name)?;
        Some(self.resource_in(module, name, address.key().cloned()))
    }

    pub(super) fn scope_of(&self, id: ResourceId) -> Scope {
        let (instance, _) = self.instance(id);
        let mut scope = Scope::in_module(instance.module);
        scope.repeated =
            Some(Repeated { block: instance.name.clone(), key: instance.address.key().cloned() });
        scope.resource = Some(id);
        scope
    }

    pub(super) fn is_block(&self, id: ModuleId, reference: &AttrPath) -> bool {
        self.installed(id).is_ok_and(|module| meta_of(module, &reference.to_string()).is_some())
    }

    /// The value of a block's `count`, `for_each` or `enabled`.
    fn repetition_in(&self, id: ModuleId, block: &str) -> Option<Evaluated> {
        let instance = self.module(id);
        let argument = meta_of(instance.module.as_ref()?, block)?.repetition()?;
        Some(self.remembered(&instance.repetitions, block, || {
            let value = self.open(self.expr(&Scope::in_module(id), &argument.value));
            self.name(argument.name.clone(), Role::Shared, Some(argument), value)
        }))
    }

    /// The same, for a block of the module instance at `module`.
    pub fn repetition(&self, module: &[ModuleStep], block: &str) -> Option<Evaluated> {
        self.query(|| self.repetition_in(self.module_at(module)?, block))
    }

    fn keys_in(&self, id: ModuleId, block: &str) -> Result<Vec<Option<Key>>, NoValue> {
        let Some((meta, value)) = meta_of(self.installed(id)?, block).zip(self.repetition_in(id, block))
        else {
            return Ok(vec![None]);
        };
        let too_many = || NoValue::unresolved("it has more instances than tfsleuth evaluates");
        let room = MOST_INSTANCES.saturating_sub(self.resources.count() + self.modules.count());
        let keys: Vec<Option<Key>> = match &value.data {
            Data::Missing(why) => return Err(why.clone()),
            _ if meta.count.is_some() => {
                let count = u64::try_from(self.number_of(&value)?.small()?)
                    .map_err(|_| NoValue::error("`count` is negative"))?;
                if count > room as u64 {
                    return Err(too_many());
                }
                (0..count).map(|index| Some(Key::Index(index))).collect()
            }
            _ if meta.for_each.is_none() => self.truth_of(&value)?.then_some(None).into_iter().collect(),
            _ if value.marks.has(Marks::SENSITIVE) => return Err(NoValue::error("`for_each` is sensitive")),
            Data::Object(object) => {
                object.members.iter().map(|it| Some(Key::Name(it.name.to_string()))).collect()
            }
            Data::List(list)
                if matches!(list.kind, ListKind::Set(_) | ListKind::Provider) || list.elements.is_empty() =>
            {
                let name = |element| Ok(Some(Key::Name(self.text_of(element)?.to_string())));
                list.elements.iter().map(name).collect::<Result<_, NoValue>>()?
            }
            _ => return Err(NoValue::error("`for_each` is neither a map nor a set of strings")),
        };
        self.spend(keys.len())?;
        if keys.len() > room { Err(too_many()) } else { Ok(keys) }
    }

    /// Whether a block of the module instance at `module` has an instance with this key.
    pub fn has_instance(
        &self,
        module: &[ModuleStep],
        block: &str,
        key: Option<&Key>,
    ) -> Result<bool, NoValue> {
        let Some(id) = self.module_at(module) else { return Ok(false) };
        let home = self.installed(id)?;
        match meta_of(home, block) {
            None if home.incomplete => Err(NoValue::unresolved("a file of its module does not parse")),
            None => Ok(false),
            Some(_) => Ok(self.query(|| self.keys_in(id, block))?.iter().any(|other| other.as_ref() == key)),
        }
    }

    /// `each.key`, `each.value` or `count.index`.
    pub(super) fn own_turn(&self, scope: &Scope, name: &str) -> Evaluated {
        let own = scope.module.zip(scope.repeated.as_ref());
        let Some((over, key)) =
            own.and_then(|(module, own)| self.repetition_in(module, &own.block).zip(own.key.as_ref()))
        else {
            return self
                .dead_end(NoValue::unresolved("`each` or `count` is read for an instance with no key"));
        };
        let text = match key {
            Key::Index(index) => return Data::Number(Number::whole(*index)).inherited(),
            Key::Name(text) => text.as_str(),
        };
        let elements = over.elements();
        let sorted = elements.binary_search_by(|element| element.as_str().cmp(&Some(text))).ok();
        let in_set = sorted.or_else(|| elements.iter().position(|element| element.as_str() == Some(text)));
        let key = match (&over.data, in_set) {
            (Data::Object(object), _) if let Some(member) = object.get(text) => self.key_of(&over, member),
            (_, Some(at)) => {
                let element = self.part(&over, None, &elements[at]);
                return Evaluated { marks: element.marks.without(Marks::CREDENTIAL), ..element };
            }
            _ if name == "key" => return Data::string(text).inherited(),
            (Data::Missing(why), _) => return self.any_turn(&over, why).1,
            _ => return self.dead_end(NoValue::unresolved("`for_each` does not give this instance's key")),
        };
        if name == "key" { key } else { self.chosen(Choice::Key(key), self.member(&over, text)) }
    }

    pub(super) fn instance_value(&self, id: ResourceId) -> Evaluated {
        let address = self.instance(id).0.address.clone();
        Data::Resource(id).from(self.record(Origin::Attribute { address, name: None, from: None }))
    }

    /// What a reference to a whole resource or module call gives.
    pub(super) fn block_value(&self, id: ModuleId, block: &str) -> Evaluated {
        let home = self.module(id);
        self.remembered(&home.blocks, block, || {
            let Some(meta) = home.module.as_deref().and_then(|module| meta_of(module, block)) else {
                return self.undeclared(block);
            };
            let call = block.strip_prefix("module.");
            let instance = |key: Option<Key>| match call {
                Some(name) => self
                    .child(id, &ModuleStep { name: name.into(), key })
                    .map_or_else(Self::null, |it| Data::Module(it).inherited()),
                None => self.instance_value(self.resource_in(id, block, key)),
            };
            let Some(repetition) = self.repetition_in(id, block).map(|value| value.origin) else {
                return instance(None);
            };
            let origin = match call {
                Some(_) => {
                    self.rearranged(None, super::origin::Operation::Loop, vec![Self::null().at(repetition)])
                }
                None => {
                    self.record(Origin::Instances { block: address_of(&home.path, block, None), repetition })
                }
            };
            let data = match self.keys_in(id, block).or_else(|why| self.shown_keys(id, block).ok_or(why)) {
                Err(why) if why.gap == Gap::Error => Data::Missing(NoValue::new(Gap::Failed, why.reason)),
                Err(why) => Data::Missing(why),
                Ok(keys) if meta.count.is_some() => {
                    Data::list(ListKind::Tuple, keys.into_iter().map(instance).collect())
                }
                Ok(keys) if meta.for_each.is_some() => {
                    let member = |key: Option<Key>| match &key {
                        Some(Key::Name(name)) => Some(Member::new(name, instance(key.clone()))),
                        _ => None,
                    };
                    Data::object(ObjectKind::Object, keys.into_iter().filter_map(member).collect())
                }
                Ok(keys) => return keys.into_iter().next().map_or_else(|| Self::null().at(origin), instance),
            };
            data.from(origin)
        })
    }

    /// The keys that a plan or a state shows, for a block whose own cannot be worked out.
    fn shown_keys(&self, id: ModuleId, block: &str) -> Option<Vec<Option<Key>>> {
        let path = &self.module(id).path;
        let mut keys: Vec<Option<Key>> = match block.strip_prefix("module.") {
            Some(name) => {
                let inside = self.world.instances_in(path, name);
                inside.iter().map(|address| address.module()[path.len()].key.clone()).collect()
            }
            None => self
                .world
                .instances_of(&address_of(path, block, None))
                .iter()
                .map(|it| it.key().cloned())
                .collect(),
        };
        keys.sort();
        keys.dedup();
        let has_hole = keys
            .iter()
            .enumerate()
            .any(|(at, key)| matches!(key, Some(Key::Index(index)) if *index != at as u64));
        (!keys.is_empty() && !has_hole).then_some(keys)
    }

    pub fn declared(&self) -> Declared {
        let mut declared = Declared::default();
        let (mut pending, mut told) = (vec![ROOT], Set::default());
        while let Some(id) = pending.pop() {
            let prefix = module_prefix(&self.module(id).path);
            let module = match self.installed(id) {
                Ok(module) => module,
                Err(why) => {
                    declared.unexpanded.push((prefix.trim_end_matches('.').into(), why));
                    continue;
                }
            };
            let calls = module.calls.keys().map(|name| format!("module.{name}"));
            for block in module.resources.keys().cloned().chain(calls) {
                let keys = self.query(|| self.keys_in(id, &block)).unwrap_or_else(|why| {
                    if told.insert((module.id, block.clone())) {
                        declared.unexpanded.push((format!("{prefix}{block}"), why));
                    }
                    self.shown_keys(id, &block).unwrap_or_default()
                });
                for key in keys {
                    match block.strip_prefix("module.") {
                        Some(name) => pending.extend(self.child(id, &ModuleStep { name: name.into(), key })),
                        None => declared
                            .instances
                            .push(self.instance(self.resource_in(id, &block, key)).0.address.clone()),
                    }
                }
            }
        }
        declared.instances.sort();
        declared
    }
}
