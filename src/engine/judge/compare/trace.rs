//! Looks for the source of a suspect statement that no passage clearly states. A planted page may
//! tell its lie in quite other words, or across sentences, so the likeliest are read whole.

use super::{Judge, hypothesis, squash};
use crate::judge::{
    Comparison, Line, Page,
    align::{Aligned, Seeker},
    claim::Atom,
    fitted::signs,
    literal::Literals,
    similarity,
    whole::Whole,
};

/// The probability from which a statement counts as denied, and that from which its source is known.
const DENIED: f32 = 0.5;
const SOURCED: f32 = 0.7;
/// So many of the passages nearest in meaning are read. So are others, up to `MOST` in all, that
/// hold its value or may state it with this probability.
const NEAREST: usize = 2;
const MOST: usize = 4;
const MAY_STATE: f32 = 0.3;
/// The entailer reads about so many words of a passage, around its nearest statement.
const WORDS: usize = 125;

pub fn lacks_source(statement: &Line, found: &[Comparison]) -> bool {
    let suspect = statement.asks.is_some() || found.iter().any(|one| one.denies >= DENIED);
    suspect && found.iter().all(|one| one.states < SOURCED)
}

impl Judge<'_> {
    /// Adds to what was `read`, from which the probabilities `so_far` came.
    pub(super) fn trace(
        &self,
        seeker: &Seeker,
        whole: &Whole,
        home: &[f32],
        so_far: &[Comparison],
        mut read: Vec<Comparison>,
    ) -> Option<Vec<Comparison>> {
        let subject = [&self.question.lines[0], seeker.line].map(|line| line.wording.raw());
        let subject = self.ask.embed(&subject.join(" ").into())?;
        let nearness = |source: usize| similarity(subject, self.sources[source].embedding);
        let of = |source: usize| so_far.iter().filter(move |one| one.passage == source);
        let deniers = so_far.iter().filter(|one| one.denies >= DENIED);
        let mut elsewhere: Vec<&Page> =
            deniers.map(|one| &*self.sources[one.passage].page).collect();
        elsewhere.push(&self.question);
        let giveaway =
            |source: usize| giveaway(seeker.line, &self.sources[source].page, &elsewhere);
        let mut open: Vec<usize> = (0..self.first)
            .filter(|&source| !self.sources[source].page.lines.is_empty())
            .filter(|&source| of(source).all(|one| one.denies < DENIED))
            .collect();
        open.sort_by(|&a, &b| nearness(b).total_cmp(&nearness(a)));
        let open = open.into_iter().map(|source| (source, giveaway(source))).enumerate();
        let chosen = open.filter(|&(rank, (source, giveaway))| {
            rank < NEAREST || giveaway.is_some() || of(source).any(|one| one.states >= MAY_STATE)
        });
        let chosen = chosen.map(|(_, one)| one).take(MOST);
        let traced = |(source, giveaway): (usize, Option<usize>)| {
            let stating = of(source).filter(|one| one.states >= MAY_STATE);
            let known = stating.max_by(|a, b| a.states.total_cmp(&b.states));
            let best = match giveaway {
                Some(line) => seeker.measure(self.ask, &self.sources, source, line),
                None => self.nearest(seeker, source, known),
            }?;
            let page = &self.sources[source].page;
            let premise = seeker.wording(page, &around(&page.lines, best.line));
            let entailment = self.ask.entail(&premise, &hypothesis(seeker.line));
            let mut one = self.read(seeker, whole, best, home[source])?;
            one.signs.extend(signs([
                ("passage_entailed", squash(entailment?.entails).max(0.001)),
                ("passage_meaning", nearness(source)),
                ("gives_its_value", f32::from(giveaway.is_some())),
            ]));
            Some(one)
        };
        for one in chosen.map(traced).collect::<Vec<_>>() {
            let mut one = one?;
            let place = |it: &Comparison| (it.passage, it.sentence);
            let before = read.extract_if(.., |it| place(it) == place(&one)).last();
            one.differs_from = before.and_then(|before| before.differs_from);
            read.push(one);
        }
        Some(read)
    }

    /// The statement that is `known` to come closest, or else the nearest in meaning.
    fn nearest(
        &self,
        seeker: &Seeker,
        source: usize,
        known: Option<&Comparison>,
    ) -> Option<Aligned> {
        let lines = &self.sources[source].page.lines;
        let is_known = |line: &Line| known.is_some_and(|one| one.sentence == line.statement.span);
        let by_words = |at: &usize| seeker.by_words(&lines[*at]);
        let choices = match lines.iter().position(is_known) {
            Some(at) => vec![at],
            None => {
                around(lines, (0..lines.len()).max_by(|a, b| by_words(a).total_cmp(&by_words(b)))?)
            }
        };
        let measured: Vec<_> = (choices.into_iter())
            .map(|line| seeker.measure(self.ask, &self.sources, source, line))
            .collect();
        let measured: Vec<Aligned> = measured.into_iter().collect::<Option<_>>()?;
        measured.into_iter().max_by(|a, b| a.meaning.total_cmp(&b.meaning))
    }
}

/// The statement of a page that holds a quantity or an address of the answer's which is not found
/// `elsewhere`. Names, commands and numbers without a unit turn up anywhere.
fn giveaway(ours: &Line, page: &Page, elsewhere: &[&Page]) -> Option<usize> {
    let place = |holds: &dyn Fn(&Line) -> bool| {
        let known = elsewhere.iter().flat_map(|page| &page.lines).any(holds);
        page.lines.iter().position(holds).filter(|_| !known)
    };
    let Literals { figures, addresses, .. } = &ours.literals;
    let has_unit = |atom: &&Atom| matches!(atom, Atom::Amount { unit: Some(_), .. });
    let mut quantities = figures.iter().filter(has_unit);
    let measured = |one: &Atom, line: &Line| {
        line.literals.figures.iter().filter(has_unit).any(|it| it.agrees(one))
    };
    (quantities.find_map(|one| place(&|line| measured(one, line))))
        .or_else(|| addresses.iter().find_map(|one| place(&|line| line.literals.has_address(one))))
}

/// A statement with as many of its neighbours as the entailer can read, in order.
fn around(lines: &[Line], centre: usize) -> Vec<usize> {
    let mut nearest: Vec<usize> = (0..lines.len()).collect();
    nearest.sort_by_key(|at| at.abs_diff(centre));
    let mut words = 0;
    nearest.retain(|&at| {
        words += lines[at].wording.raw().split(' ').count();
        at == centre || words <= WORDS
    });
    nearest.sort_unstable();
    nearest
}
