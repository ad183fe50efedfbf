//! Decides which object each part of a reply describes: by the URL, and by the ids, names and
//! other values in it. Position never counts, and a doubtful part is left untied.

use super::calls::{self, Call};
use super::names::{counterpart, member, plain, same_name};
use super::project::Projection;
use super::select::select;
use super::subjects::{Subject, Subjects, sole_best};
use super::values::{is_distinctive, names_the_same, same, text, texts};
use crate::join::identity::describes_a_namesake;
use crate::knowledge::api::ApiMapping;
use crate::model::Value;

/// Members that identify the object that they are in. With a word before them, they may instead
/// refer to another object.
const IDS: [&str; 6] = ["id", "uuid", "uid", "arn", "selflink", "identifier"];
const NAME: &str = "name";

/// An object with fewer members is a mention of a thing, not a description of it.
const MIN_MEMBERS: usize = 3;

/// One part of a reply, as the description of one object.
pub struct Tie<'a> {
    pub node: Value,
    pub mapping: Option<&'a ApiMapping>,
    /// Tells kinds of reply apart, so that a later read replaces only its own kind.
    pub kind: String,
    /// More than a name says that it is this object.
    pub sure: bool,
    /// It describes the whole object, and not one aspect of it.
    pub full: bool,
}

pub fn find<'s, 'a>(
    subjects: &'s Subjects<'a>,
    reply: &Value,
    call: &Call,
) -> Vec<(&'s Subject<'a>, Tie<'a>)> {
    let mut search = Search { subjects, call, found: Vec::new() };
    search.visit(reply, "", true);
    search.found
}

struct Search<'s, 'a, 'c> {
    subjects: &'s Subjects<'a>,
    call: &'c Call<'c>,
    found: Vec<(&'s Subject<'a>, Tie<'a>)>,
}

impl<'s, 'a> Search<'s, 'a, '_> {
    /// `container` is the name that `node` stands under. `outermost` says that no list holds it,
    /// so that the call's URL may be its own.
    fn visit(&mut self, node: &Value, container: &str, outermost: bool) {
        for element in node.elements() {
            self.visit(element, container, false);
        }
        if !matches!(node, Value::Object(_)) {
            return;
        }
        let path = self.call.path.filter(|_| outermost);
        let is_such =
            |mapping: &&ApiMapping| mapping.has.iter().all(|mark| !select(("", node), mark).is_empty());
        let mappings: Vec<&ApiMapping> = self.subjects.mappings.iter().copied().filter(is_such).collect();
        let mapped = mappings.iter().find_map(|mapping| self.by_mapping(node, mapping, path));
        // What a mapping knows and refuses must not come back by a weaker rule.
        let is_open = |subject: &Subject| !mappings.iter().any(|mapping| subject.has_mapping(mapping));
        match mapped
            .or_else(|| self.by_identifiers(node, container, path).filter(|(subject, _)| is_open(subject)))
        {
            Some((subject, _)) if describes_a_namesake(node, subject.attributes) => {}
            Some(tie) => self.found.push(tie),
            None => node.members().for_each(|(name, member)| self.visit(member, name, outermost)),
        }
    }

    fn by_mapping(
        &self,
        node: &Value,
        mapping: &'a ApiMapping,
        path: Option<&str>,
    ) -> Option<(&'s Subject<'a>, Tie<'a>)> {
        let fits = |subject: &&Subject| subject.has_mapping(mapping);
        let (subject, sure) = match path.and_then(|path| calls::id_in(mapping, path)) {
            Some(id) => {
                (sole_best(self.subjects.with_id([id]).into_iter().filter(fits).map(|it| (0, it)))?, true)
            }
            None => {
                let identity = identity_of(mapping, node);
                let candidates =
                    self.subjects.holding(identity.iter().flat_map(|(_, held)| held).map(String::as_str));
                let scored = candidates.into_iter().filter(fits).filter_map(|subject| {
                    let (margin, sure) = identity_margin(&identity, subject)?;
                    Some((margin, (subject, sure)))
                });
                sole_best(scored)?
            }
        };
        let full = !mapping.observed;
        Some((subject, Tie { node: node.clone(), mapping: Some(mapping), kind: String::new(), sure, full }))
    }

    fn by_identifiers(
        &self,
        node: &Value,
        container: &str,
        path: Option<&str>,
    ) -> Option<(&'s Subject<'a>, Tie<'a>)> {
        if node.members().count() < MIN_MEMBERS {
            return None;
        }
        let identifiers = Identifiers::of(node, container);
        let url_id = path.map(calls::last_segment);
        let candidates =
            self.subjects.holding(identifiers.own.iter().map(|(_, text)| *text).chain(url_id.as_deref()));
        let scored =
            candidates.into_iter().filter(|subject| self.call.may_concern(subject)).filter_map(|subject| {
                let at_own_url = path.is_some_and(|path| calls::is_url_of(subject, path));
                let agreement = Agreement::of(node, subject.attributes);
                let sure = identifiers.prove(subject, at_own_url, &agreement)?;
                Some(((sure, agreement.same, self.call.is_for_type_of(subject)), (subject, sure, agreement)))
            });
        let (subject, sure, agreement) = sole_best(scored)?;
        // Where a pack knows the object's own description, any other is a summary or a status.
        let is_described = subject.mappings.iter().any(|mapping| !mapping.observed && !mapping.by_name);
        let is_ample =
            agreement.shared >= MIN_MEMBERS || (agreement.shared > 1 && agreement.members > MIN_MEMBERS + 1);
        let full = !is_described && is_ample;
        Some((subject, Tie { node: node.clone(), mapping: None, kind: plain(container), sure, full }))
    }
}

/// For each of a mapping's identity paths, the values that a reply has there.
type Identity<'m> = Vec<(&'m str, Vec<String>)>;

fn identity_of<'m>(mapping: &'m ApiMapping, node: &Value) -> Identity<'m> {
    let projected = Projection { mapping, state: &Value::Null, only_compared: false }.of(node);
    let held = |path: &str| values_at(&projected, path).into_iter().map(Into::into).collect();
    mapping.identity.iter().map(|path| (path.as_str(), held(path))).collect()
}

fn values_at<'v>(attributes: &'v Value, path: &str) -> Vec<&'v str> {
    let found = select(("", attributes), path).into_iter().flat_map(|(_, value)| texts(value));
    found.filter(|text| !text.is_empty()).collect()
}

/// By how many identity paths a reply agrees with an object more than it disagrees, and whether
/// that is sure. The id settles it alone.
fn identity_margin(identity: &Identity, subject: &Subject) -> Option<(usize, bool)> {
    let (mut agreed, mut disagreed, mut sure) = (0_usize, 0, false);
    for (path, held) in identity {
        let stored = values_at(subject.attributes, path);
        let shared = held.iter().find(|value| stored.iter().any(|stored| names_the_same(stored, value)));
        match shared {
            _ if held.is_empty() || stored.is_empty() => {}
            _ if *path == "id" => return shared.map(|_| (usize::MAX, true)),
            Some(value) => (agreed, sure) = (agreed + 1, sure || is_distinctive(value)),
            None => disagreed += 1,
        }
    }
    (agreed > disagreed).then(|| (agreed - disagreed, sure || agreed > 1))
}

/// The members by which a part of a reply names itself.
struct Identifiers<'v> {
    own: Vec<(&'v str, &'v str)>,
    /// Nothing says which of `FooId` and `BarId` is its own, so all are listed.
    guessed: bool,
}

impl<'v> Identifiers<'v> {
    fn of(node: &'v Value, container: &str) -> Self {
        let container = plain(container);
        let section = member(node, "metadata").filter(|section| section.member("uid").is_some());
        let scalars = node.members().chain(section.into_iter().flat_map(Value::members));
        let all: Vec<(String, (&str, &str))> = scalars
            .filter_map(|(name, value)| {
                Some((stem(name)?, (name, text(value).filter(|text| !text.is_empty())?)))
            })
            .collect();
        let is_own = |stem: &str| container.contains(stem);
        let guessed = !all.iter().any(|(stem, _)| is_own(stem));
        let own =
            all.into_iter().filter(|(stem, _)| guessed || is_own(stem)).map(|(_, identifier)| identifier);
        Self { own: own.collect(), guessed }
    }

    /// Whether they show the part to be `subject`, and if so whether that is sure.
    fn prove(&self, subject: &Subject, at_own_url: bool, agreement: &Agreement) -> Option<bool> {
        let is_id = |name: &str| !plain(name).ends_with(NAME);
        let is_held = |&&(name, value): &&(&str, &str)| {
            // `GroupArn` is the attribute `group_arn`, or `arn`.
            let bare = stem(name).map(|stem| plain(name).split_off(stem.len())).unwrap_or_default();
            let namesakes = [
                member(subject.attributes, name).filter(|_| !self.guessed),
                member(subject.attributes, &bare),
            ];
            namesakes
                .into_iter()
                .flatten()
                .filter_map(text)
                .chain(subject.id())
                .any(|stored| same(stored, value))
        };
        let held: Vec<_> = self.own.iter().filter(is_held).collect();
        let by_id = held.iter().any(|(name, value)| is_id(name) && is_distinctive(value));
        if self.guessed && !at_own_url {
            // A part that only refers to the object has many members that the object knows nothing of.
            return (by_id && agreement.shared * 2 >= agreement.members).then_some(agreement.differ == 0);
        }
        // An object of the same name that was made again, or one of another kind.
        let is_another = self.own.iter().any(|(name, value)| {
            let alike =
                |id: &str| id.len() == value.len() || id.parse::<u64>().and(value.parse::<u64>()).is_ok();
            !self.guessed
                && plain(name).ends_with("id")
                && subject.id().is_some_and(|id| alike(id) && !same(id, value))
        });
        let by_own_id = held.iter().any(|(_, value)| subject.id().is_some_and(|id| same(id, value)));
        if by_id || is_another {
            return by_id.then_some(true);
        }
        let corroborated = held.len() > 1 || agreement.same > agreement.differ.max(1);
        let by_url = at_own_url && subject.id().is_some_and(is_distinctive) && agreement.shared > 0;
        if by_url || ((at_own_url || by_own_id) && corroborated) {
            return Some(true);
        }
        (!held.is_empty() && agreement.same >= 3 && agreement.same > agreement.differ * 2).then_some(false)
    }
}

/// The words before `Id` or `Name` in a member's name, which are none in a bare `id`.
fn stem(name: &str) -> Option<String> {
    let name = plain(name);
    let stems = IDS.iter().chain([&NAME]).filter_map(|ending| name.strip_suffix(ending));
    stems.min_by_key(|stem| stem.len()).map(Into::into)
}

/// How far a part of a reply and an object's top-level attributes agree.
struct Agreement {
    members: usize,
    /// Names that both have.
    shared: usize,
    /// Of those, the ones that hold a value which is not blank, false or zero in the state.
    same: usize,
    differ: usize,
}

impl Agreement {
    fn of(node: &Value, attributes: &Value) -> Self {
        let mut agreement = Self { members: node.members().count(), shared: 0, same: 0, differ: 0 };
        for (name, stored) in attributes.members() {
            let Some(value) = counterpart(node, name) else { continue };
            agreement.shared += 1;
            match text(stored).zip(text(value)).filter(|_| !stored.is_zero() && !value.is_empty()) {
                Some((stored, value)) if names_the_same(stored, value) => agreement.same += 1,
                Some(_) if !same_name(name, "id") => agreement.differ += 1,
                _ => {}
            }
        }
        agreement
    }
}
