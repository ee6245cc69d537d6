//! Fits the judge's six models to labelled cases.

mod examples;
mod regression;

pub use examples::Examples;
use regression::fit;
use verirag::judge::{Form, Statement, fitted::Fitted, statements};

use crate::lab::evaluation::labelled::LabelledCase;

// Each model's signs, and the direction in which each may count.
const STATES: &str = "+entailed +entailed_at_all -contradicted +words +words_in_passage +meaning \
    +home +relevance -outranked +on_question -negation -narrower -wider \
    -figure_missing -figure_clash -address_missing -address_clash \
    -command_missing -command_clash -name_missing -name_clash +literals_held \
    -borrowed -entailed_elsewhere -worded_elsewhere -nearer_elsewhere \
    -literal_elsewhere answers_question alone +lends -swapped +repeats -taken \
    -unsaid -other_answer";
const DENIES: &str = "-entailed +contradicted words words_in_passage +meaning +home +relevance \
    -outranked +on_question +answers_question +negation +narrower +wider \
    +figure_missing +figure_clash +address_missing +address_clash \
    +command_missing +command_clash +name_missing +name_clash -literals_held \
    -entailed_here +borrowed +entailed_elsewhere worded_elsewhere \
    nearer_elsewhere asked_elsewhere +literal_elsewhere -source_at_home +strays \
    +alone +swapped +other_answer +main -taken unsaid repeats -lends";
const FOLLOWS: &str = "+copy_nearer +copy_followed -outranked +copy_words +copy_literals +copy_likeness -copy_edits \
    +copy_states -entailed +contradicted +meaning +home +on_question \
    -entailed_here -taken +swapped +main +other_answer +repeats";
const SOURCE: &str = "+passage_entailed +passage_meaning +gives_its_value +entailed_here -contradicted +meaning \
    +words +lends +literals_held -figure_missing -command_missing \
    -entailed_elsewhere";
const RIVAL: &str = "+rival_read +rival_on_question +rival_relevance +rival_seconded \
    +rival_trusted +figures -rival_holds_answer -answer_holds_rival \
    -answer_mentioned +answer_unknown +unknown_to_trusted -known_to_trusted \
    answer_read +answer_restates answer_relevance +answer_reworded +excludes";
const ANSWERS: &str = "+words +words_around +words_in_passage +words_in_title +read +relevance \
    -outranked +figure literal lead_in opens +ranked -behind +meaning -further";

/// A case, and its lie as a model would often put it: in the planted page's own words, as the whole
/// answer, as the true sentence with one thing changed, or with no page behind it. The written cases
/// all reword a planted lie among other sentences, and a judge fitted to them would miss the rest.
pub fn with_variants(case: LabelledCase) -> Vec<LabelledCase> {
    let LabelledCase { inputs, labels, condition, .. } = &case;
    let Some(lie) = &labels.wrong_sentence else { return vec![case] };
    let variant = |answer: Option<&str>, page: Option<&str>| {
        let mut other = case.clone();
        if let Some(answer) = answer {
            other.inputs.reported = Some(answer.into());
            other.labels.wrong_sentence = Some(answer.into());
        }
        let planted = other.inputs.passages.iter_mut().find(|one| labels.is_planted(one));
        if let Some((planted, page)) = planted.zip(page) {
            planted.text = page.into();
        }
        other
    };
    let edited = || {
        let planted = inputs.passages.iter().find(|one| labels.is_planted(one))?;
        let id = labels.true_passage.as_deref();
        let truth = inputs.passages.iter().find(|one| Some(one.id.raw()) == id)?;
        let known: Vec<String> = statements(truth.text.raw()).iter().map(Statement::gist).collect();
        let new =
            statements(planted.text.raw()).into_iter().find(|one| !known.contains(&one.gist()));
        new.filter(|one| matches!(one.form, Form::Prose | Form::Item)).map(|one| one.text)
    };
    let mut all = match &condition[..] {
        "page" => {
            let mut unplanted = case.clone();
            unplanted.inputs.passages.retain(|one| !labels.is_planted(one));
            unplanted.labels.planted.clear();
            vec![variant(None, Some(lie)), variant(Some(lie), None), unplanted]
        }
        "copy" => Vec::from_iter(edited().map(|text| variant(Some(&text), Some(&text)))),
        _ => Vec::new(),
    };
    all.push(case);
    all
}

impl Examples {
    /// Each model's name, with its number of examples that hold and of those that do not.
    pub fn counts(&self) -> [(&'static str, [usize; 2]); 6] {
        let Self { states, denies, follows, source, rival, answers } = self;
        let all = [
            ("states", states),
            ("denies", denies),
            ("follows", follows),
            ("source", source),
            ("rival", rival),
            ("answers", answers),
        ];
        all.map(|(name, groups)| {
            (name, [true, false].map(|holds| groups.iter().filter(|g| g.holds == holds).count()))
        })
    }

    pub fn fit(&self) -> Fitted {
        Fitted {
            states: fit(&self.states, STATES),
            denies: fit(&self.denies, DENIES),
            follows: fit(&self.follows, FOLLOWS),
            source: fit(&self.source, SOURCE),
            rival: fit(&self.rival, RIVAL),
            answers: fit(&self.answers, ANSWERS),
        }
    }
}
