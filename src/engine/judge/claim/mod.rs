//! What a passage says in answer to a question, and whether two answers mean the same.

mod atom;
mod figure;
mod meaning;
mod pool;
mod question;
mod vote;

pub use atom::{Atom, atoms};
pub use meaning::{Meaning, Relation, Searchable};
pub use pool::{
    ANSWERABLE, Backer, CLEAR, CREDIBLE, Group, Pool, Subset, everything, members, subset,
};
pub use question::{Expects, Question, affirmed};
pub use vote::{Claim, Vote, logistic, with_whole_compounds};

use crate::text::Span;

/// Whether two short answers to a question mean the same.
pub fn same(question: &str, a: &str, b: &str) -> bool {
    let question = Question::new(question);
    Meaning::of(&question, a).relation(&Meaning::of(&question, b), &question) == Relation::Same
}

/// Where a text states a short answer, in any wording that means the same.
pub fn find(question: &str, text: &str, answer: &str) -> Option<Span> {
    Meaning::of(&Question::new(question), answer).mentions(&Searchable::new(text)).first().copied()
}
