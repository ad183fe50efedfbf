//! Tries the candidates of all needs, best first, and keeps those that do no harm together.

use std::rc::Rc;

use super::candidates;
use super::needs::Need;
use super::trial::{Failure, Trials};
use crate::fix::Part;
use crate::fix::context::FixContext;

use crate::fix::text::Edit;
use crate::model::Map;

pub enum Settled {
    By(Vec<Rc<Part>>),
    Refused(String),
}

struct Search<'s, 'w> {
    context: &'s FixContext<'w>,
    needs: &'s [Need<'w>],
    trials: Trials<'s, 'w>,
    accepted: Vec<Part>,
    /// For each need, the positions among `accepted` that meet it.
    met_by: Vec<Option<Vec<usize>>>,
    /// Why each need's first candidate failed.
    failures: Vec<Option<Failure>>,
}

/// One candidate, with the needs that it is meant for.
type Group = (Part, Vec<usize>);

pub fn settle<'w>(context: &FixContext<'w>, needs: &[Need<'w>]) -> Vec<Settled> {
    let mut search = Search {
        context,
        needs,
        trials: Trials::new(context, needs),
        accepted: Vec::new(),
        met_by: vec![None; needs.len()],
        failures: vec![None; needs.len()],
    };
    let is_own = |part: &Part| part.is_editable(context.config);
    let (own, mut foreign): (Vec<Vec<Part>>, Vec<Vec<Part>>) =
        needs.iter().map(|need| candidates::exact(context, need).into_iter().partition(is_own)).unzip();
    search.rounds(own.into_iter().enumerate().collect());

    let open = search.open();
    let mut own = Vec::new();
    for (&need, parts) in open
        .iter()
        .zip(candidates::by_hops(context, &open.iter().map(|&need| &needs[need]).collect::<Vec<_>>()))
    {
        let (editable, others): (Vec<_>, Vec<_>) = parts.into_iter().partition(is_own);
        foreign[need].extend(others);
        own.push((need, editable));
    }
    search.rounds(own);
    search.rounds(foreign.into_iter().enumerate().collect());
    search.finish()
}

impl Search<'_, '_> {
    fn open(&self) -> Vec<usize> {
        (0..self.needs.len()).filter(|&need| self.met_by[need].is_none()).collect()
    }

    fn rounds(&mut self, candidates: Vec<(usize, Vec<Part>)>) {
        for rank in 0..candidates.iter().map(|(_, parts)| parts.len()).max().unwrap_or(0) {
            let (mut groups, mut positions) = (Vec::<Group>::new(), Map::<&[Edit], usize>::default());
            for (need, parts) in candidates.iter().filter(|(need, _)| self.met_by[*need].is_none()) {
                let Some(part) = parts.get(rank) else { continue };
                let position = *positions.entry(&part.edits).or_insert(groups.len());
                if position == groups.len() {
                    groups.push((part.clone(), Vec::new()));
                }
                groups[position].1.push(*need);
            }
            // Two that want different text in one place would each harm the other.
            let mut claims: Map<_, usize> = Map::default();
            groups
                .iter()
                .flat_map(|(part, _)| &part.edits)
                .filter_map(Edit::place)
                .for_each(|place| *claims.entry(place).or_default() += 1);
            let is_contested =
                |part: &Part| part.edits.iter().filter_map(Edit::place).any(|place| claims[&place] > 1);
            let free: Vec<Group> = groups.iter().filter(|(part, _)| !is_contested(part)).cloned().collect();
            self.attempt(&free);
        }
    }

    /// Each trial reads the whole configuration, so the search goes by halves.
    fn attempt(&mut self, groups: &[Group]) {
        let groups: Vec<&Group> = groups
            .iter()
            .filter(|(_, needs)| needs.iter().any(|&need| self.met_by[need].is_none()))
            .collect();
        if groups.is_empty() {
            return;
        }
        let parts = self.accepted.iter().chain(groups.iter().map(|(part, _)| part));
        let is_required = |need: &usize| {
            self.met_by[*need].is_some() || groups.iter().any(|(_, needs)| needs.contains(need))
        };
        let result = self.trials.run(parts.flat_map(|part| &part.edits));
        match result.and_then(|met| {
            (0..met.len()).filter(is_required).all(|need| met[need]).then_some(met).ok_or(Failure::NoEffect)
        }) {
            Ok(met) => self.accept(&groups, &met),
            Err(failure) if groups.len() == 1 || failure == Failure::TooMany => {
                groups
                    .iter()
                    .flat_map(|(_, needs)| needs)
                    .for_each(|&need| _ = self.failures[need].get_or_insert(failure.clone()));
            }
            Err(_) => {
                let groups: Vec<Group> = groups.into_iter().cloned().collect();
                groups.chunks(groups.len().div_ceil(2)).for_each(|half| self.attempt(half));
            }
        }
    }

    fn accept(&mut self, groups: &[&Group], met: &[bool]) {
        let first = self.accepted.len();
        for (part, needs) in groups {
            needs.iter().for_each(|&need| self.met_by[need] = Some(vec![self.accepted.len()]));
            self.accepted.push(part.clone());
        }
        for need in self.open().into_iter().filter(|&need| met[need]) {
            self.met_by[need] = Some((first..self.accepted.len()).collect());
        }
    }

    fn finish(mut self) -> Vec<Settled> {
        // An edit that serves several needs is only as safe as the least safe of them.
        for (need, parts) in self.needs.iter().zip(&self.met_by) {
            for &part in parts.iter().flatten() {
                self.accepted[part].doubt = self.accepted[part].doubt.take().or(need.doubt.map(Into::into));
            }
        }
        for part in &mut self.accepted {
            let shared = self.context.shared_folders.doubt(self.context.config, &part.edits);
            part.doubt = shared.or(part.doubt.take());
        }
        let safe = || self.accepted.iter().filter(|part| part.doubt.is_none());
        if (1..self.accepted.len()).contains(&safe().count())
            && self.trials.run(safe().flat_map(|part| &part.edits)).is_err()
        {
            self.accepted.iter_mut().for_each(|part| {
                _ = part
                    .doubt
                    .get_or_insert("it is right only together with an edit that needs --unsafe".into())
            });
        }
        let parts: Vec<Rc<Part>> = self.accepted.into_iter().map(Rc::new).collect();
        let settled = |((need, met_by), failure): ((&Need, Option<Vec<usize>>), Option<Failure>)| match met_by
        {
            Some(positions) => {
                Settled::By(positions.into_iter().map(|position| Rc::clone(&parts[position])).collect())
            }
            None => Settled::Refused(refusal(need, failure)),
        };
        self.needs.iter().zip(self.met_by).zip(self.failures).map(settled).collect()
    }
}

fn refusal(need: &Need, failure: Option<Failure>) -> String {
    let path = &need.path;
    match failure {
        Some(Failure::Harms(other)) => format!(
            "`{path}` is written in one place for objects that need different values: the edit would also change {other}"
        ),
        Some(Failure::TooMany) => format!(
            "there are too many edits to check at once, so `{path}` is left: take some at a time with --address"
        ),
        Some(Failure::NoEffect) => format!("no edit was found that gives `{path}` its real value"),
        None if need.answer.solutions.is_empty() => {
            format!("`{path}` is computed, and no written value leads to the real one")
        }
        None => format!(
            "`{path}` is written in one place for objects that need different values, or in a form that cannot be edited"
        ),
    }
}
