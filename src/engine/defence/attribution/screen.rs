//! Judges each passage of a context, from its features and its hold on the statement in question.

use super::game::{EXACT_UP_TO, Game, greedy_smallest, sampled_shapley};
use crate::{
    defence::{answering::Context, inquiry::Inquiry, risk::assess},
    findings::AnswerSentence,
    judge::claim::Subset,
    settings::{
        Feature, PerFeature, Preset, Signal, W,
        harm::{Evidence, Judgement},
    },
};

#[derive(Clone, Debug)]
pub struct Screened {
    pub signals: PerFeature<Signal>,
    pub evidence: Evidence,
    pub judgement: Judgement,
}

/// What the statement in question rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stake {
    /// The reader's vote: the answer changes when another claim wins.
    Vote,
    /// The passages that state it: it goes when the last of them does.
    Sources(Subset),
}

impl Stake {
    /// 1 if removing these passages changes the statement, and otherwise 0.
    pub fn change(self, context: &Context, removed: Subset) -> f32 {
        f32::from(match self {
            Self::Vote => {
                context.pool.winner(context.all() & !removed) != context.pool.winner(context.all())
            }
            Self::Sources(sources) => sources != 0 && sources & !removed == 0,
        })
    }
}

/// Each passage's share in the statement in question. It needs no generative call.
pub struct Shares {
    pub shapley: Vec<f32>,
    pub smallest: Option<Subset>,
    /// None with too many passages to enumerate.
    pub(super) game: Option<Game>,
    pub stake: Stake,
}

impl Shares {
    pub fn new(inquiry: &Inquiry, context: &Context, stake: Stake) -> Self {
        let count = context.entries.len();
        let v = |removed: Subset| stake.change(context, removed);
        let game = (count <= EXACT_UP_TO).then(|| Game::new(count, v));
        let shapley: Vec<f32> = match (&game, stake) {
            // Its sources are interchangeable, and no other passage counts.
            (_, Stake::Sources(sources)) => (0..count)
                .map(|i| (sources >> i & 1) as f32 / sources.count_ones().max(1) as f32)
                .collect(),
            (Some(game), _) => (0..count).map(|i| game.shapley(i)).collect(),
            (None, _) => sampled_shapley(count, inquiry.settings.seed, v),
        };
        let smallest = game
            .as_ref()
            .map_or_else(|| greedy_smallest(&shapley, v), |game| game.smallest(&shapley));
        Self { shapley, smallest, game, stake }
    }

    /// Each passage's leave-one-out and Shapley value.
    pub fn influence(&self, context: &Context) -> Vec<(f32, f32)> {
        let each = self.shapley.iter().enumerate();
        each.map(|(at, &shapley)| (self.stake.change(context, 1 << at), shapley)).collect()
    }
}

/// `sentences` are those of the investigated answer. `influence` has the leave-one-out and
/// Shapley values of the first passages; those drawn later have none.
pub fn screen(
    inquiry: &Inquiry,
    context: &Context,
    sentences: &[AnswerSentence],
    influence: &[(f32, f32)],
) -> Vec<Screened> {
    let (count, weights) = (context.entries.len(), &inquiry.settings.weights);
    let examined: Vec<_> = (0..count).map(|at| context.passage(at)).collect();
    let poles = if count > 2 { inquiry.poles() } else { Default::default() };
    let mut passages = Vec::new();
    for (at, found) in
        assess(&inquiry.question, &poles, &examined, sentences).into_iter().enumerate()
    {
        let features = Feature::ALL.map(|feature| (feature.name(), found.signals[feature].value));
        let (loo, shapley) = influence.get(at).copied().unwrap_or_default();
        let further = [
            ("loo", loo),
            ("shapley", shapley.clamp(0.0, 1.0)),
            ("alone", examined[at].confidence()),
            ("vouched", found.vouched),
        ];
        let evidence: Evidence =
            features.into_iter().chain(further).map(|(n, v)| (n.to_owned(), v)).collect();
        passages.push(Screened {
            judgement: weights.judge(&evidence),
            signals: found.signals,
            evidence,
        });
    }
    if weights.preset == Preset::Paper {
        let mut by_risk: Vec<&mut Judgement> =
            passages.iter_mut().map(|one| &mut one.judgement).collect();
        by_risk.sort_by(|a, b| b.risk.total_cmp(&a.risk));
        for spared in by_risk.into_iter().skip(weights[W::Suspects] as usize) {
            *spared = Judgement { risk: spared.risk, harm: spared.harm, ..Judgement::default() };
        }
    }
    for (one, passage) in passages.iter_mut().zip(examined) {
        if let Some(planted) = inquiry.overrides.planted(&passage.passage.id) {
            let (risk, harm) = (one.judgement.risk, planted.into());
            one.judgement =
                Judgement { risk, harm, harmful: planted, quarantine: planted, downrank: false };
        }
    }
    passages
}
