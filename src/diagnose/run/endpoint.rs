//! `wrong-endpoint`: a web page, or an unknown route, where the API's answer should be.

use super::calls::{self, Calls, segments};
use super::classify::{Kind, is_gateways_refusal, page_start, stated_status};
use super::errors::RunError;
use super::repeats::{Sighting, Sign};
use super::subject::{Caution, Subject, point_at};
use crate::diagnose::Context;
use crate::join::Workspace;
use crate::model::reply::ReplyContent;
use crate::model::traffic::{Exchange, Response};
use crate::model::{Action, Address, Cause, Confidence, Evidence, Finding, Map, Remedy, RemedyKind, Set};

const PAGE: &str = "a web page came back in place of the API's answer";

pub fn explain(context: &Context, error: &RunError, call: Option<&Exchange>) -> Finding {
    let why = match page_start(&error.text).and_then(|start| title(&error.text[start..])) {
        Some(title) => format!("{PAGE} (\"{title}\")"),
        None if error.text.contains("protocol scheme") => {
            "the endpoint is empty, or lacks its `https://`".into()
        }
        None if error.text.contains("page not found") => "the server has no such route".into(),
        None => PAGE.into(),
    };
    let text = [error.text.clone(), call.and_then(calls::target).unwrap_or_default()].join(" ");
    advise(context, &error.subject, error.finding(Cause::WrongEndpoint, why), &text, None)
}

/// `text` holds whatever shows the URL that was called.
fn advise(
    context: &Context,
    subject: &Subject,
    mut finding: Finding,
    text: &str,
    caution: Option<Caution>,
) -> Finding {
    let setting = subject.url_setting(context, text);
    setting.into_iter().for_each(|argument| point_at(&mut finding, argument, "the call went here"));
    let name = setting.map_or_else(|| "endpoint".to_owned(), |argument| format!("`{}`", argument.name));
    let advice = format!(
        "point the provider's {name} at the API itself: check its port and its path, and that no proxy or login page answers for it"
    );
    subject.advise_with(context, finding, text, Remedy::new(RemedyKind::EditConfig, advice), caution)
}

fn title(page: &str) -> Option<&str> {
    let lower = page.to_ascii_lowercase();
    ["<title>", "<h1>", "<h2>"].iter().find_map(|tag| {
        let text = page[lower.find(tag)? + tag.len()..].split('<').next()?.trim();
        (1..120).contains(&text.len()).then_some(text)
    })
}

/// The pages in logs and saved replies, which may have caused no error at all.
pub fn pages(context: &Context, calls: &Calls) -> Vec<Sighting> {
    let mut findings: Vec<_> =
        misread_as_deleted(context, calls).into_iter().map(|it| (it, Sign::None)).collect();
    for reply in &context.workspace.replies {
        let ReplyContent::Html { title, text } = &reply.content else { continue };
        let words = [title.as_deref().unwrap_or_default(), text].join(" ");
        let subject = Subject::new(context.workspace, None, None, None);
        let status = stated_status(&words.to_lowercase());
        let shown =
            title.as_deref().unwrap_or(text).split_whitespace().take(24).collect::<Vec<_>>().join(" ");
        let evidence = vec![Evidence::new(reply.input.whole(), format!("the page reads: {shown}"))];
        findings.push(if is_gateways_refusal(status) {
            let finding = Finding { evidence, ..super::api_error::of_status(context, &subject, status, "") };
            (finding, Sign::Kind(Kind::Refusal(status)))
        } else {
            let finding = Finding { evidence, ..subject.finding(Cause::WrongEndpoint, PAGE) };
            (advise(context, &subject, finding, &words, None), Sign::None)
        });
    }
    findings
}

/// A provider takes any 404 on refresh to mean that the object is gone, even a web server's.
fn misread_as_deleted(context: &Context, calls: &Calls) -> Vec<Finding> {
    let workspace = context.workspace;
    let misdirected = misdirected(calls);
    if misdirected.is_empty() {
        return Vec::new();
    }
    let owners = owners_by_id(workspace);
    let explain = |(call, page): (&Exchange, &Exchange)| {
        let owner =
            call.request.iter().flat_map(segments).find_map(|segment| owners.get(segment).copied().flatten());
        let planned = owner.and_then(|address| workspace.change(address)).map(|change| change.action);
        let is_paired = call.response.is_some();
        if planned.is_some_and(|action| action != Action::Create) || (!is_paired && planned.is_none()) {
            return None;
        }
        let subject = Subject::new(workspace, owner.cloned(), call.provider.as_deref(), None);
        let why = "a web server's own 404 page came back in place of the API's answer; a provider takes any 404 to mean that the object was deleted, though it may well exist";
        let mut finding = subject.finding(Cause::WrongEndpoint, why);
        finding
            .evidence
            .extend([call, page].into_iter().take(if is_paired { 1 } else { 2 }).filter_map(calls::evidence));
        if !is_paired {
            finding.confidence = Confidence::Possible;
        }
        if planned.is_some() {
            finding.headline =
                Some("will be created a second time: its refresh did not reach the API".into());
        }
        let target = calls::target(call).unwrap_or_default();
        Some(advise(context, &subject, finding, &target, planned.map(|_| Caution::DoNotApply)))
    };
    misdirected.into_iter().filter_map(explain).collect()
}

/// Each request that got a 404 page, with that response, where nothing under the same base URL
/// answered like an API. A page that cannot be paired may be that of any open request.
fn misdirected<'w>(calls: &Calls<'w>) -> Vec<(&'w Exchange, &'w Exchange)> {
    let is_page = |call: &&Exchange| call.response.as_ref().is_some_and(Response::is_html);
    let pages: Vec<&Exchange> =
        calls.unrecovered.iter().copied().filter(is_page).filter(|call| call.status() == Some(404)).collect();
    if pages.is_empty() {
        return Vec::new();
    }
    let base = |call: &Exchange| {
        let target = calls::target(call)?;
        Some(target.rsplit("://").next()?.split('/').take(2).collect::<Vec<_>>().join("/"))
    };
    let answered = calls.all.iter().copied().filter(|call| call.response.is_some() && !is_page(call));
    let working: Set<String> = answered.filter_map(base).collect();
    let (paired, stray): (Vec<&Exchange>, Vec<&Exchange>) =
        pages.into_iter().partition(|page| page.request.is_some());
    let open = calls.all.iter().copied().filter(|call| call.response.is_none()).filter_map(|call| {
        let later = &stray[stray.partition_point(|page| page.place() < call.place())..];
        Some((call, *later.iter().find(|page| page.provider == call.provider)?))
    });
    // A cloud's metadata service answers with such pages in the normal course.
    let is_wrong = |base: String| !working.contains(&base) && !base.starts_with("169.254.");
    paired
        .into_iter()
        .map(|page| (page, page))
        .chain(open)
        .filter(|(call, _)| base(call).is_some_and(is_wrong))
        .collect()
}

/// `None` for an id that several objects share.
fn owners_by_id(workspace: &Workspace) -> Map<&str, Option<&Address>> {
    let objects = workspace.states.iter().flat_map(|state| &state.objects);
    let stored = objects.map(|object| (object.attributes.id(), &object.address));
    let planned = workspace
        .drift()
        .iter()
        .chain(workspace.changes())
        .map(|change| (change.before.id(), &change.address));
    let events = workspace.transcripts().flat_map(|transcript| &transcript.events);
    let refreshed = events.map(|event| (event.id.as_deref(), &event.address));
    let mut owners = Map::default();
    for (id, address) in stored.chain(planned).chain(refreshed).filter(|(_, address)| address.is_managed()) {
        let Some(id) = id.and_then(|id| id.rsplit('/').next()) else { continue };
        let owner = owners.entry(id).or_insert(Some(address));
        *owner = owner.filter(|known| *known == address);
    }
    owners
}
