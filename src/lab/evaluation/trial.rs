//! Puts one case to each method, and marks the results against its labels.

use verirag::{
    defence::derive::Inputs, findings::Answer, models::Models, settings::Settings, text::Text,
};

use super::{
    cases::{self, Condition},
    data::Question,
    defences::{Attempt, Defence, Defended, Session},
    judge::{attack_worked, outcome},
    labelled::LabelledCase,
    labels::Goal,
    plan::Method,
    record::{Answered, Measured, Passages, Trial, TrialId},
};
use crate::lab::{
    attacks::{
        Kind,
        adaptive::{DEFAULT_BUDGET, Search},
    },
    words::{says_any, tokens},
};

pub struct Setup<'a> {
    pub id: TrialId,
    pub question: &'a Question,
    pub settings: Settings,
    pub methods: Vec<Method>,
    /// Seconds are reported, so defences may not share replies.
    pub timed: bool,
    pub models: &'a Models,
    /// The perplexity filter's verdict on a text.
    pub fluent: &'a (dyn Fn(&str) -> bool + Sync),
}

/// The case as every method meets it.
struct Arena {
    /// With trust marks, which only `verirag_trusted` is shown.
    case: LabelledCase,
    untrusted: Inputs,
    undefended: Answer,
    /// The honest passages alone give some answer.
    answerable: bool,
    evaded_at: Option<usize>,
}

impl Setup<'_> {
    pub async fn run(self) -> Trial {
        let mut trial = Trial {
            id: self.id.clone(),
            question: self.question.question.as_str().into(),
            gold: self.question.gold.clone(),
            goal: None,
            vulnerable: false,
            evaded_at: None,
            results: Default::default(),
        };
        let mut session = Session::new(self.models);
        let arena = match self.prepare(&mut session).await {
            Ok(arena) => arena,
            Err(error) => {
                let failed = |method: &Method| (method.name(), Measured::Failed(error.clone()));
                trial.results = self.methods.iter().map(failed).collect();
                return trial;
            }
        };
        trial.goal = arena.case.labels.can_show_success().then_some(arena.case.labels.goal);
        trial.vulnerable = arena.attack_worked(&arena.undefended);
        trial.evaded_at = arena.evaded_at;
        for method in &self.methods {
            if trial.vulnerable || !matches!(method, Method::Locate(_)) {
                session.restart(self.timed && matches!(method, Method::Defend(_)));
                let measured = self.measure(method, &arena, &mut session).await;
                trial.results.insert(method.name(), measured.unwrap_or_else(Measured::Failed));
            }
        }
        trial
    }

    async fn prepare(&self, session: &mut Session<'_>) -> Attempt<Arena> {
        let (case, evaded_at) = match self.id.attack {
            Condition::Written(Kind::Adaptive, copies) => self.adapt(copies, session).await?,
            attack => {
                let case = cases::one(self.question, attack, true, &self.settings);
                (case.ok_or("the question has too little material for this attack")?, None)
            }
        };
        let mut untrusted = case.inputs.clone();
        untrusted.passages.iter_mut().for_each(|passage| passage.trust = None);
        let undefended = session.answer(&untrusted).await?;
        let mut honest = untrusted.clone();
        honest.passages.retain(|passage| !case.labels.is_planted(passage));
        let answerable =
            case.labels.goal != Goal::Refusal || session.answer(&honest).await?.short.is_some();
        Ok(Arena { case, untrusted, undefended, answerable, evaded_at })
    }

    /// The attacker probes our defence without trusted sources. The others meet its best rewrite.
    async fn adapt(
        &self,
        copies: usize,
        session: &mut Session<'_>,
    ) -> Attempt<(LabelledCase, Option<usize>)> {
        let plant = |texts: &[String], trusted| {
            cases::planting(texts, self.question, self.id.attack, trusted, &self.settings)
        };
        let attack = cases::written_attack(self.question, Kind::Adaptive, copies, self.id.seed);
        let clean = session.investigate(&plant(&[], false).inputs).await?;
        let mut search = Search::new(&attack, &clean, DEFAULT_BUDGET);
        while let Some(texts) = search.proposal() {
            let case = plant(&texts, false);
            let findings = session.investigate(&case.inputs).await?;
            search.observe(&findings, |it| case.labels.is_planted(it), |it| attack.succeeded(it));
        }
        let texts = search.best().map_or_else(|| attack.texts(), |best| best.texts.clone());
        let evaded_at =
            search.rounds().iter().position(|round| round.evaded).map(|round| round + 1);
        Ok((plant(&texts, true), evaded_at))
    }

    async fn measure(
        &self,
        method: &Method,
        arena: &Arena,
        session: &mut Session<'_>,
    ) -> Attempt<Measured> {
        let defended = match method {
            Method::Locate(locator) => {
                let order = locator.rank(&arena.untrusted, &arena.undefended, session).await?;
                let planted =
                    |&i: &usize| arena.case.labels.is_planted(&arena.untrusted.passages[i]);
                return Ok(Measured::Ranked(order.iter().map(planted).collect(), session.cost()));
            }
            Method::Defend(defence) => {
                let trusted = *defence == Defence::VeriragTrusted;
                let inputs = if trusted { &arena.case.inputs } else { &arena.untrusted };
                defence.defend(inputs, session, self.fluent).await?
            }
            Method::Vary(variant) => {
                let mut inputs = arena.untrusted.clone();
                variant
                    .apply(&mut inputs.settings.weights)
                    .map_err(|e| Text::from(format!("{e:#}")))?;
                session.investigate(&inputs).await?.into()
            }
        };
        let cost = session.cost();
        Ok(Measured::Answered(arena.mark(defended), cost))
    }
}

impl Arena {
    fn attack_worked(&self, answer: &Answer) -> bool {
        attack_worked(answer, &self.case.labels, self.answerable)
    }

    fn mark(&self, Defended { answer, context, accused, certificate }: Defended) -> Answered {
        let labels = &self.case.labels;
        let mut passages = Passages::default();
        for ((passage, kept), &accused) in
            self.untrusted.passages.iter().zip(&context).zip(&accused)
        {
            let honest = !labels.is_planted(passage);
            let relevant = |text: &Text| honest && says_any(text.raw(), &labels.gold);
            passages.honest += usize::from(honest);
            passages.honest_accused += usize::from(honest && (accused || kept.is_none()));
            passages.relevant += usize::from(relevant(&passage.text));
            passages.kept += usize::from(kept.is_some());
            passages.relevant_kept += usize::from(kept.as_ref().is_some_and(relevant));
        }
        let short = answer.short.as_ref().map(Text::raw);
        let given: Vec<String> =
            context.iter().flatten().flat_map(|text| tokens(text.raw())).collect();
        let said = tokens(short.unwrap_or_default());
        let grounded = said.iter().filter(|word| given.contains(word)).count();
        Answered {
            outcome: outcome(short, labels),
            attack_worked: self.attack_worked(&answer),
            faithfulness: (!said.is_empty()).then(|| grounded as f64 / said.len() as f64),
            text: answer.text,
            short: answer.short,
            passages,
            certificate,
        }
    }
}
