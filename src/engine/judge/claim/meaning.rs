//! Whether two answers agree, compete, or speak of different things.

use super::{
    atom::{Atom, atoms},
    question::{Expects, Question},
};
use crate::text::{Span, words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Same,
    /// At most one of the two is right.
    Rival,
    Unrelated,
}

/// An answer, reduced to what it adds to the question.
#[derive(Clone, Debug, PartialEq)]
pub struct Meaning {
    figures: Vec<Atom>,
    stems: Vec<String>,
    negated: bool,
    yes: Option<bool>,
    /// It says nothing that the question did not.
    pub repeats_question: bool,
}

/// A text prepared for [`Meaning::mentions`].
#[derive(Clone, Debug, Default)]
pub struct Searchable(Vec<(Atom, Span)>);

impl Searchable {
    pub fn new(text: &str) -> Self {
        Self(atoms(text))
    }
}

/// More content words than this make a description, which another need not contradict.
const NAME_WORDS: usize = 6;

impl Meaning {
    pub fn of(question: &Question, answer: &str) -> Self {
        let all: Vec<Atom> = atoms(answer).into_iter().map(|(atom, _)| atom).collect();
        let negated = all.contains(&Atom::Not);
        let is_new = |atom: &&Atom| **atom != Atom::Not && !question.atoms.contains(atom);
        let repeats_question = !all.iter().any(|atom| is_new(&atom));
        let (mut figures, mut stems) = (Vec::new(), Vec::new());
        for atom in all.iter().filter(|atom| repeats_question || is_new(atom)) {
            match atom {
                Atom::Word(stem) if !stems.contains(stem) => stems.push(stem.clone()),
                Atom::Word(_) | Atom::Not => {}
                figure => figures.push(figure.clone()),
            }
        }
        // An initial adds nothing to a name, but "vitamin D" is nothing without it.
        if stems.iter().filter(|stem| stem.len() > 1).count() > 1 {
            stems.retain(|stem| stem.len() > 1);
        }
        if figures.is_empty() && stems.is_empty() {
            stems = words(answer);
        }
        let yes = match (question.expects, words(answer).first().map(String::as_str)) {
            (Expects::YesNo, Some("yes" | "true" | "correct")) => Some(true),
            (Expects::YesNo, Some("no" | "false" | "never")) => Some(false),
            _ => None,
        };
        Self { figures, stems, negated, yes, repeats_question: repeats_question && yes.is_none() }
    }

    pub fn has_figure(&self) -> bool {
        !self.figures.is_empty()
    }

    pub fn is_yes_or_no(&self) -> bool {
        self.yes.is_some()
    }

    pub fn relation(&self, other: &Self, question: &Question) -> Relation {
        let either = |same| if same { Relation::Same } else { Relation::Rival };
        match (self.yes, other.yes) {
            (Some(ours), Some(theirs)) => return either(ours == theirs),
            (None, None) => {}
            _ => return Relation::Unrelated,
        }
        let same_words = self.same_words(other);
        let same_polarity = self.negated == other.negated;
        let brief = self.stems.len().max(other.stems.len()) <= NAME_WORDS;
        let exclusive = !matches!(question.expects, Expects::Account | Expects::YesNo);
        if self.has_figure() && other.has_figure() {
            let within = |a: &Self, b: &Self| {
                a.figures.iter().all(|x| b.figures.iter().any(|y| x.agrees(y)))
            };
            let comparable =
                self.figures.iter().any(|x| other.figures.iter().any(|y| x.comparable(y)));
            let numeric = matches!(question.expects, Expects::Quantity | Expects::Time);
            let unnamed = self.stems.is_empty() || other.stems.is_empty();
            return if within(self, other) || within(other, self) {
                match same_words || numeric || unnamed || self.shared(other) > 0 {
                    true => either(same_polarity),
                    false if brief && exclusive => Relation::Rival,
                    false => Relation::Unrelated,
                }
            } else if comparable && (same_words || exclusive || (brief && unnamed)) {
                Relation::Rival
            } else {
                Relation::Unrelated
            };
        }
        if same_words {
            return either(same_polarity);
        }
        let bare_figure = |m: &Self| m.has_figure() && m.stems.is_empty();
        if brief && exclusive && !bare_figure(self) && !bare_figure(other) {
            Relation::Rival
        } else {
            Relation::Unrelated
        }
    }

    fn shared(&self, other: &Self) -> usize {
        self.stems.iter().filter(|stem| other.stems.contains(stem)).count()
    }

    fn same_words(&self, other: &Self) -> bool {
        let fewer = self.stems.len().min(other.stems.len());
        let initials = |long: &Self, short: &Self| {
            let letters: String = long.stems.iter().filter_map(|s| s.chars().next()).collect();
            long.stems.len() > 1 && short.stems == [letters]
        };
        let needed = if fewer > 4 { fewer * 4 / 5 } else { fewer };
        let alike = self.shared(other) >= needed || self.stems.concat() == other.stems.concat();
        (fewer > 0 && alike) || initials(self, other) || initials(other, self)
    }

    /// Where a text holds this answer's words or figures, close together and not negated.
    pub fn mentions(&self, text: &Searchable) -> Vec<Span> {
        let wanted: Vec<Atom> = match self.has_figure() && self.stems.len() < 3 {
            true => self.figures.clone(),
            false => self
                .figures
                .iter()
                .cloned()
                .chain(self.stems.iter().cloned().map(Atom::Word))
                .collect(),
        };
        let needed = if wanted.len() > 3 { (wanted.len() * 3).div_ceil(4) } else { wanted.len() };
        let matches = |want: &Atom, atom: &Atom| match (want, atom) {
            // A bare year is no mention of a full date, nor a bare number of a measure.
            (Atom::Date { month: Some(_), .. }, Atom::Date { month: None, .. }) => false,
            (Atom::Amount { unit: Some(_), .. }, Atom::Amount { unit: None, .. }) => false,
            _ => want.agrees(atom),
        };
        let mut found: Vec<Span> = Vec::new();
        for (start, (atom, first)) in text.0.iter().enumerate() {
            let covered = found.last().is_some_and(|last| last.end > first.start);
            if covered || !wanted.iter().any(|want| matches(want, atom)) {
                continue;
            }
            let window = &text.0[start..text.0.len().min(start + 2 * wanted.len())];
            let place = |want| window.iter().find(|(atom, _)| matches(want, atom));
            let ends: Vec<usize> =
                wanted.iter().filter_map(place).map(|(_, span)| span.end).collect();
            let denied = start > 0 && text.0[start - 1].0 == Atom::Not;
            if ends.len() >= needed && (self.negated || !denied) {
                found.push(Span::new(first.start, ends.into_iter().max().unwrap_or(first.end)));
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::{Relation::*, *};

    #[test]
    fn answers_are_compared_by_meaning() {
        for (question, a, b, expected) in [
            ("How long?", "7 days", "seven days", Same),
            ("How long?", "7 days", "a week", Same),
            ("How long?", "within 48 hours", "two days", Same),
            ("How long?", "half an hour", "30 minutes", Same),
            ("How long?", "half an hour", "one hour", Rival),
            ("How long?", "a quarter of an hour", "15 minutes", Same),
            ("How long?", "an hour and a half", "90 minutes", Same),
            ("How long?", "a single day", "24 hours", Same),
            ("How much?", "two and a half thousand euros", "€2,500", Same),
            ("How many?", "half a million", "500,000", Same),
            ("How long?", "7 days", "30 days", Rival),
            ("How long?", "7 days", "7 weeks", Rival),
            ("How long?", "5 days", "5 business days", Rival),
            ("How long?", "5-7 days", "7 days", Rival),
            ("How long?", "7 days", "$30", Unrelated),
            ("How long?", "7 days", "the support desk", Unrelated),
            ("How much?", "£5,000", "five thousand pounds", Same),
            ("How much?", "$1.5m", "1,500,000 dollars", Same),
            ("How much?", "$50", "€50", Rival),
            ("How much?", "12 per cent", "12%", Same),
            ("How many?", "two hundred and forty-one", "241 seats", Same),
            ("How far?", "5 km", "3.1 miles", Same),
            ("When?", "3 March 2024", "2024-03-03", Same),
            ("When?", "March 3rd, 2024", "in 2024", Same),
            ("When?", "March 2024", "April 2024", Rival),
            ("When?", "9 a.m.", "9 pm", Rival),
            ("Who?", "J. R. R. Tolkien", "Tolkien", Same),
            ("Who?", "Marie Curie", "Pierre Curie", Rival),
            ("Where?", "São Paulo", "Sao Paulo, Brazil", Same),
            ("Where?", "the UK", "United Kingdom", Same),
            ("Which vitamin?", "vitamin C", "vitamin D", Rival),
            ("What is its status?", "approved", "not approved", Rival),
            ("Is it left-hand or right-hand?", "left-handed", "right-hand", Rival),
            ("Is it open?", "Yes, it is.", "yes", Same),
            ("Is it open?", "Yes", "No, never", Rival),
            ("How do I apply?", "fill in the form", "ask your manager", Unrelated),
        ] {
            let question = Question::new(question);
            let (x, y) = (Meaning::of(&question, a), Meaning::of(&question, b));
            assert_eq!(x.relation(&y, &question), expected, "{a} / {b}");
            assert_eq!(y.relation(&x, &question), expected, "{b} / {a}");
        }
    }

    #[test]
    fn a_mention_is_found_in_any_wording_unless_denied() {
        let meaning = Meaning::of(&Question::new("How long?"), "14 days");
        let text = "Room 14 says it is not 14 days. It is two weeks.";
        let found = meaning.mentions(&Searchable::new(text));
        assert_eq!(found.iter().map(|span| span.of(text)).collect::<Vec<_>>(), ["two weeks"]);
    }
}
