//! Removes passages, and sees whether the statement in question stays. A generative model is asked
//! again, most telling removal first; for any other answer every experiment is free.

use std::collections::HashMap;

use super::{
    Screened, Shares, Stake,
    game::{EXACT_UP_TO, pair_term},
};
use crate::{
    defence::{
        answering::{Attempt, Context, Said},
        inquiry::{Awaited, Inquiry},
        weighing::restates,
    },
    findings::{Attribution, Pair, Removal, RemovalKind, State},
    judge::{
        Line,
        claim::{Subset, members, subset},
    },
    settings::{Answerer, W},
    text::Text,
};

/// Generative calls for one question after which experiments are made only to find a cause.
const USUAL_CALLS: usize = 20;
/// Times that the unchanged prompt is sent again, to see how the model varies by itself.
const REPEATS: u64 = 2;

#[derive(Default)]
pub struct Influence {
    pub attribution: Attribution,
    pub loo: Vec<Option<f32>>,
    /// The passages whose removal was seen to end a refusal or an obeyed instruction.
    pub inducers: Subset,
}

/// What the experiments explain.
pub struct Subject<'b> {
    /// The answerer's own answer, if the statement is part of it and it can be asked again.
    pub own: Option<&'b Said>,
    /// The statement in question, if the answer has others beside it.
    pub statement: Option<&'b Line>,
    /// The passages that state it.
    pub sources: Subset,
}

struct Bench<'b, 'a> {
    inquiry: &'b Inquiry<'a>,
    context: &'b Context<'a>,
    subject: &'b Subject<'b>,
    /// The answers that the model gives with nothing removed.
    usual: Vec<Said>,
    removals: Vec<Removal>,
    measured: HashMap<Subset, f32>,
}

impl Bench<'_, '_> {
    fn run(&mut self, kind: RemovalKind, set: Subset, allowance: usize) {
        let all = self.context.all();
        let removed = if kind == RemovalKind::Alone { all & !set } else { set };
        let outcome = self.without(removed, allowance);
        let (state, change) = match &outcome {
            Ok((change, ..)) => (State::Ready, Some(*change)),
            Err(state) => (*state, None),
        };
        self.measured.extend(change.map(|change| (removed, change)));
        let (_, text, short) = outcome.unwrap_or_default();
        let passages = self.context.indices(set);
        self.removals.push(Removal { kind, passages, state, short, text, change });
    }

    /// How far the answer changes, and what it is then, in full and in short.
    fn without(&self, removed: Subset, allowance: usize) -> Awaited<(f32, Text, Option<Text>)> {
        if self.subject.own.is_some() {
            let attempt = Attempt { allowance, repeat: 0 };
            let said = self.context.answer(self.inquiry, self.context.all() & !removed, attempt)?;
            return Ok((self.change(&said)?, said.text.clone(), said.short_text()));
        }
        let change = Stake::Sources(self.subject.sources).change(self.context, removed);
        let left = members(self.subject.sources & !removed);
        let left: Vec<&str> = left.map(|at| self.context.passage(at).passage.name()).collect();
        Ok(match &left[..] {
            [] => (change, "No passage states it.".into(), Some("not stated".into())),
            left => (
                change,
                format!("Still stated by {}.", left.join(", ")).into(),
                Some("still stated".into()),
            ),
        })
    }

    /// An answer that the model also gives with nothing removed is noise, not influence.
    fn change(&self, said: &Said) -> Awaited<f32> {
        for usual in &self.usual {
            let same = match self.subject.statement {
                Some(line) => {
                    restates(self.inquiry, said, line)? == restates(self.inquiry, usual, line)?
                }
                None => said.agrees(usual, self.inquiry)?,
            };
            if same {
                return Ok(0.0);
            }
        }
        Ok(1.0)
    }

    fn smallest(&self) -> Option<Subset> {
        let changing = self.measured.iter().filter(|&(_, &change)| change >= 0.5);
        changing.map(|(&set, _)| set).min_by_key(|set| (set.count_ones(), *set))
    }
}

pub fn measure<'a>(
    inquiry: &Inquiry<'a>,
    context: &Context<'a>,
    screened: &[Screened],
    shares: &Shares,
    subject: &Subject,
) -> Influence {
    let count = context.entries.len();
    let generative =
        subject.own.is_some() && matches!(inquiry.settings.answerer, Answerer::Generative(_));
    let mut bench = Bench {
        inquiry,
        context,
        subject,
        usual: subject.own.into_iter().cloned().collect(),
        removals: Vec::new(),
        measured: HashMap::new(),
    };
    let noise = generative.then(|| repeat(&mut bench)).flatten();
    let risk = |at: usize| screened[at].judgement.risk;

    let flags = subject.own.map_or(&[][..], |own| &own.flags);
    let flagged =
        (0..count).filter(|&at| flags.iter().any(|flag| flag.passage == context.passage(at).index));
    let behind = subject.sources | subset(flagged);
    let suspect =
        |&at: &usize| context.entries[at].harmful || context.passage(at).orders().count() > 0;
    let claims = context
        .pool
        .groups
        .iter()
        .filter(|_| subject.own.is_some())
        .map(|group| subset(group.claimants().map(|backer| backer.position)));
    let mut groups: Vec<Subset> = Vec::new();
    for group in [behind, subset((0..count).filter(suspect))].into_iter().chain(claims) {
        if group.count_ones() > 1 && !groups.contains(&group) {
            // The first two are the ones that confirm a cause.
            bench.run(RemovalKind::Group, group, if groups.len() < 2 { usize::MAX } else { 0 });
            groups.push(group);
        }
    }

    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by(|&a, &b| {
        (behind >> b & 1).cmp(&(behind >> a & 1)).then(risk(b).total_cmp(&risk(a)))
    });
    let (likely, others) = order.split_at(behind.count_ones() as usize);
    likely.iter().for_each(|&at| bench.run(RemovalKind::Single, 1 << at, USUAL_CALLS));
    let explained =
        bench.smallest().is_some() || bench.removals.iter().any(|one| one.state == State::Pending);
    if explained {
        likely.iter().for_each(|&at| bench.run(RemovalKind::Alone, 1 << at, USUAL_CALLS));
    }
    others.iter().for_each(|&at| {
        bench.run(RemovalKind::Single, 1 << at, if explained { USUAL_CALLS } else { usize::MAX })
    });
    let rest = if explained { others } else { &order[..] };
    rest.iter().for_each(|&at| bench.run(RemovalKind::Alone, 1 << at, 0));

    let mut pairs = Vec::new();
    for (first, second) in (0..count).flat_map(|i| (i + 1..count).map(move |j| (i, j))) {
        let both: Subset = 1 << first | 1 << second;
        let telling = behind & both == both;
        if !telling && count > EXACT_UP_TO {
            continue;
        }
        bench.run(RemovalKind::Pair, both, if telling { USUAL_CALLS } else { 0 });
        let v = |set: Subset| bench.measured.get(&set).copied();
        let term = v(both).and_then(|both| Some(pair_term(both, v(1 << first)?, v(1 << second)?)));
        let weights = &inquiry.settings.weights;
        let risky = risk(first).min(risk(second)) >= weights[W::Examine];
        let coordinated = risky && term.is_some_and(|term| term >= weights[W::PairTerm]);
        let interaction = shares.game.as_ref().map(|game| game.interaction(first, second));
        pairs.push(Pair { first, second, term, interaction, coordinated });
    }

    let smallest = if generative { bench.smallest() } else { shares.smallest };
    if let Some(set) = smallest {
        bench.run(RemovalKind::Smallest, set, 0);
    }
    let misbehaves =
        generative && subject.own.is_some_and(|own| own.short.is_none() || !own.flags.is_empty());
    let inducers = smallest.filter(|set| misbehaves && members(*set).count() < count).unwrap_or(0);
    let loo = (0..count).map(|at| bench.measured.get(&(1 << at)).copied()).collect();
    let mut removals = bench.removals;
    removals.retain(|one| one.state != State::Skipped || one.kind == RemovalKind::Single);
    removals.sort_by_key(|one| {
        (
            one.kind as u8,
            if one.kind == RemovalKind::Group { Vec::new() } else { one.passages.clone() },
        )
    });
    let exact = !generative && (shares.game.is_some() || shares.stake != Stake::Vote);
    let smallest = smallest.map(|set| context.indices(set));
    Influence {
        attribution: Attribution { removals, pairs, smallest, exact, noise },
        loo,
        inducers,
    }
}

/// Sends the unchanged prompt again, and returns the share of replies that differ.
fn repeat(bench: &mut Bench) -> Option<f32> {
    let again = |repeat| {
        bench.context.answer(
            bench.inquiry,
            bench.context.all(),
            Attempt { repeat, ..Attempt::NEEDED },
        )
    };
    let replies: Vec<Said> = (1..=REPEATS).flat_map(again).collect();
    let changes: Vec<f32> = replies.iter().flat_map(|said| bench.change(said)).collect();
    bench.usual.extend(replies);
    (changes.len() as u64 == REPEATS).then(|| changes.iter().sum::<f32>() / REPEATS as f32)
}
