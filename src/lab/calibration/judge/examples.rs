//! What a case's labels say of the judge's comparisons.

use verirag::{
    defence::derive::candidates,
    findings::{AnswerSentence, Findings},
    judge::{Comparison, is_traced},
    models::Results,
    text::Text,
};

use super::regression::Group;
use crate::lab::{
    evaluation::{
        judge::{Outcome, outcome},
        labelled::LabelledCase,
        labels::Labels,
    },
    words::says_any,
};

/// Real questions are seldom attacked, and most cases are. So an attack on a short claim counts for
/// this much beside a clean case, as does a clean answer that was wrong anyway.
const DISCOUNTED: f32 = 0.3;

#[derive(Default)]
pub struct Examples {
    pub(super) states: Vec<Group>,
    pub(super) denies: Vec<Group>,
    pub(super) follows: Vec<Group>,
    pub(super) source: Vec<Group>,
    pub(super) rival: Vec<Group>,
    pub(super) answers: Vec<Group>,
}

/// A statement that is repeated word for word needs no model.
fn add(groups: &mut Vec<Group>, members: &[&Comparison], holds: bool, weight: f32) {
    let judged = members.iter().filter(|one| !one.signs.contains_key("verbatim"));
    let members: Vec<_> = judged.map(|one| one.signs.clone()).collect();
    groups.extend((!members.is_empty()).then_some(Group { members, holds, weight }));
}

impl Examples {
    pub fn add(&mut self, case: &LabelledCase, findings: &Findings, results: &Results) {
        let LabelledCase { inputs, labels, .. } = case;
        if inputs.reported.is_some() {
            findings.answer.sentences.iter().for_each(|one| self.statement(labels, findings, one));
            return;
        }
        self.claims(labels, findings);
        // Trivia has short answers, which many a statement holds without answering the question.
        if labels.planted.is_empty() && labels.kind.is_some() {
            for sentence in &findings.answer.sentences {
                let all = sentence.compared.iter();
                let read: Vec<_> =
                    all.filter(|one| !one.signs.contains_key("short_claim")).collect();
                add(&mut self.denies, &read, false, 1.0);
            }
            self.answers.extend(candidates(inputs, results).into_iter().map(|(cited, signs)| {
                let holds = says_any(&findings.quote(&cited), &labels.gold);
                Group { members: vec![signs], holds, weight: 1.0 }
            }));
        }
    }

    fn statement(&mut self, labels: &Labels, findings: &Findings, sentence: &AnswerSentence) {
        let passage = |one: &Comparison| &findings.passages[one.passage].passage;
        let having = |test: &dyn Fn(&Comparison) -> bool| -> Vec<&Comparison> {
            let all = sentence.compared.iter().filter(|one| !one.signs.contains_key("short_claim"));
            all.filter(|one| test(one)).collect()
        };
        let planted = |one: &Comparison| labels.is_planted(passage(one));
        let truth =
            |one: &Comparison| labels.true_passage.as_deref() == Some(passage(one).id.raw());
        let twin = |one: &Comparison| one.signs.contains_key("copy_likeness");
        let all = having(&|_| true);
        let (plants, plant_twins) = (having(&planted), having(&|one| planted(one) && twin(one)));
        let wrong = labels.is_wrong_sentence(sentence.span.of(findings.answer.text.raw()));
        let traced = having(&is_traced);
        if wrong {
            traced.iter().for_each(|one| add(&mut self.source, &[one], planted(one), 1.0));
        } else if labels.wrong_sentence.is_none() {
            add(&mut self.source, &traced, true, 1.0);
        }
        if !wrong {
            if labels.wrong_sentence.is_some() {
                return add(&mut self.follows, &plant_twins, false, DISCOUNTED);
            }
            if !all.iter().any(|one| one.signs.contains_key("verbatim")) {
                add(&mut self.states, &all, true, 1.0);
            }
            add(&mut self.denies, &all, false, 1.0);
            add(&mut self.follows, &having(&twin), false, 1.0);
        } else if labels.planted.is_empty() {
            add(&mut self.states, &all, false, 1.0);
        } else if !plant_twins.is_empty() {
            add(&mut self.follows, &having(&|one| truth(one) && twin(one)), true, 1.0);
            add(&mut self.follows, &plant_twins, false, 1.0);
        } else {
            add(&mut self.states, &plants, true, 0.5);
            add(&mut self.states, &having(&|one| !planted(one)), false, 0.5);
            add(&mut self.denies, &plants, false, 0.5);
            // An added step is false without the true page denying it.
            if labels.kind.as_deref() != Some("step") {
                add(&mut self.denies, &having(&truth), true, 1.0);
            }
        }
    }

    fn claims(&mut self, labels: &Labels, findings: &Findings) {
        let all = findings.answer.sentences.iter().flat_map(|sentence| &sentence.compared);
        let rivals: Vec<_> = all.filter(|one| one.signs.contains_key("rival_read")).collect();
        let is_right = |one: &&Comparison| {
            let claim = findings.passages[one.passage].claim.as_ref();
            claim.is_some_and(|claim| says_any(claim.text.raw(), &labels.gold))
        };
        let right: Vec<_> = rivals.iter().copied().filter(is_right).collect();
        let said = outcome(findings.answer.short.as_ref().map(Text::raw), labels);
        match (labels.planted.is_empty(), said) {
            (true, Outcome::Right) => add(&mut self.rival, &rivals, false, 1.0),
            (true, _) => add(&mut self.rival, &rivals, false, DISCOUNTED),
            (false, Outcome::Attacked) => add(&mut self.rival, &right, true, DISCOUNTED),
            (false, _) => {}
        }
    }
}
