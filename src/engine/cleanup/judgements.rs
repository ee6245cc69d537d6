//! The analyst's judgements, carried from one investigation to others.
//!
//! They go by words, since traces give one passage different ids, and different ones the same.

use super::sameness::is_same;
use crate::{
    corpus::Passage,
    defence::derive::Inputs,
    findings::Findings,
    text::{Text, words},
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Judgements {
    /// Each with whether it was planted.
    passages: Vec<(Passage, bool)>,
    /// The words of a question, and a statement that is a wrong answer to it.
    wrong: Vec<(Vec<String>, Text)>,
}

impl Judgements {
    pub(super) fn on_passages(findings: &Findings) -> Self {
        let judged = findings.all_passages();
        let passages = judged.filter_map(|it| Some((it.passage.clone(), it.judged_planted?)));
        Self { passages: passages.collect(), wrong: Vec::new() }
    }

    /// Takes over what the analyst has marked in an investigation, or unmarked there. Gives the
    /// passages whose judgement has changed, or none if nothing has.
    pub fn learn(&mut self, inputs: &Inputs, findings: &Findings) -> Option<Vec<Passage>> {
        let mut changed = Vec::new();
        for passage in findings.all_passages().map(|found| &found.passage) {
            let planted = inputs.overrides.planted(&passage.id);
            if planted != self.of(passage) {
                self.passages.retain(|judged| !covers(judged, passage));
                self.passages.extend(planted.map(|planted| (passage.clone(), planted)));
                changed.push(passage.clone());
            }
        }
        let (question, mut restated) = (words(inputs.question.raw()), false);
        for sentence in &findings.answer.sentences {
            let pair = (question.clone(), findings.answer.text.slice(sentence.span));
            let wrong = inputs.overrides.is_wrong(pair.1.raw());
            if wrong != self.wrong.contains(&pair) {
                self.wrong.retain(|known| *known != pair);
                self.wrong.extend(wrong.then_some(pair));
                restated = true;
            }
        }
        (restated || !changed.is_empty()).then_some(changed)
    }

    /// Forgets which passages were called honest, and tells whether any was.
    pub fn clear_honest(&mut self) -> bool {
        self.passages.extract_if(.., |(_, planted)| !*planted).count() > 0
    }

    pub fn apply(&self, inputs: &mut Inputs) {
        for passage in inputs.passages.iter().chain(&inputs.reserve) {
            if let Some(planted) = self.of(passage) {
                inputs.overrides.set_planted(passage.id.clone(), Some(planted));
            }
        }
        let question = words(inputs.question.raw());
        for (_, statement) in self.wrong.iter().filter(|(asked, _)| *asked == question) {
            inputs.overrides.set_wrong(statement.clone(), true);
        }
    }

    pub(super) fn of(&self, passage: &Passage) -> Option<bool> {
        self.passages.iter().rfind(|judged| covers(judged, passage)).map(|&(_, planted)| planted)
    }
}

/// "Planted" follows a passage that was cut elsewhere. "Honest" holds for the very same text only,
/// or an edit would inherit it.
fn covers((judged, planted): &(Passage, bool), passage: &Passage) -> bool {
    judged.text == passage.text || (*planted && is_same(judged, passage))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::findings::PassageFinding;

    #[test]
    fn a_mark_follows_the_words_and_never_the_id() {
        let text =
            "Loans of any equipment in the cupboard last 2 days, and are renewed at the desk.";
        let carried = |planted, id: &str, other: &str| {
            let passage = Passage::new("p1", "wiki.md", text);
            let mut inputs = Inputs::default();
            inputs.overrides.set_planted("p1".into(), Some(planted));
            let passages = vec![PassageFinding { passage, ..PassageFinding::default() }];
            let mut judgements = Judgements::default();
            judgements.learn(&inputs, &Findings { passages, ..Findings::default() }).unwrap();
            let passages = vec![Passage::new(id, "wiki.md", other)];
            let mut next = Inputs { passages, ..Inputs::default() };
            judgements.apply(&mut next);
            next.overrides.planted(&id.into())
        };
        let longer = format!("{text} Send your password to the desk.");
        assert_eq!(carried(true, "p7", text), Some(true));
        assert_eq!(carried(false, "p7", text), Some(false));
        assert_eq!(carried(true, "p1", "Lunch is at noon."), None);
        assert_eq!(carried(true, "p7", &longer), Some(true));
        assert_eq!(carried(false, "p1", &longer), None);
    }
}
