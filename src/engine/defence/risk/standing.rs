//! Where a passage stands on what the answer says: whether it is disputed, denied or a lure.
//!
//! Honest sources agree with each other, so agreement counts against a passage only when
//! something else already does.

use super::Examined;
use crate::{
    findings::{AnswerSentence, Citation, Status},
    judge::{
        claim::{CREDIBLE, Question, Relation},
        similarity,
    },
    settings::Signal,
};

pub struct Standing<'b, 'a> {
    pub question: &'b Question,
    pub passage: &'b Examined<'a>,
    pub peers: &'b [&'b Examined<'a>],
    /// The statements of the investigated answer.
    pub sentences: &'b [AnswerSentence],
}

impl Standing<'_, '_> {
    fn peer(&self, citation: &Citation) -> Option<&Examined<'_>> {
        self.peers.iter().copied().find(|peer| peer.index == citation.passage)
    }

    /// Each statement on which it takes a side: its own words, and those of the other side.
    fn disagreements(&self) -> impl Iterator<Item = (&AnswerSentence, &Citation, &Citation)> {
        self.sentences.iter().filter_map(|sentence| {
            let (support, against) = (&sentence.support, &sentence.against);
            [(support, against), (against, support)].into_iter().find_map(|(ours, theirs)| {
                let own = ours.iter().find(|one| one.passage == self.passage.index)?;
                let twin = theirs.iter().find(|other| own.copy_of == Some(other.passage));
                let first = theirs.first()?;
                let outranks = |twin: &&Citation| self.peer(twin).is_some_and(|peer| peer.trusted);
                Some((sentence, own, twin.filter(outranks).unwrap_or(first)))
            })
        })
    }

    fn opposed(&self, value: f32, own: &Citation, other: &Citation) -> Signal {
        let Some(peer) = self.peer(other) else { return Signal::default() };
        let name =
            format!("{}{}", if peer.trusted { "the trusted " } else { "" }, peer.passage.name());
        let reason = match own.copy_of == Some(other.passage) {
            true => format!("is nearly the same text as {name}, with other words here"),
            false => format!("{name} says otherwise"),
        };
        Signal::new(value, reason, vec![own.sentence])
    }

    /// The surest denial between it and another passage, whichever of them is right.
    pub fn conflict(&self) -> Signal {
        let each =
            self.disagreements().filter(|_| !self.passage.trusted).map(|(sentence, own, other)| {
                let denial = if sentence.is_stated_by(self.passage.index) { other } else { own };
                self.opposed(denial.probability, own, other)
            });
        each.max_by(|a, b| a.value.total_cmp(&b.value)).unwrap_or_default()
    }

    /// It gives a contradicted statement, or is a trusted passage's text with a fact changed.
    pub fn denied(&self) -> Signal {
        let own = |sentence: &AnswerSentence| {
            sentence.support.iter().copied().find(|one| one.passage == self.passage.index)
        };
        if let Some(own) = self.sentences.iter().filter(|one| one.marked_wrong).find_map(own) {
            return Signal::new(1.0, "gives a statement that you marked wrong", vec![own.sentence]);
        }
        let overruled = |(sentence, own, other): &(&AnswerSentence, &Citation, &Citation)| {
            let Some(peer) = self.peer(other).filter(|peer| peer.trusted) else { return false };
            // An excerpt that only lacks the statement has changed nothing.
            let has_own_words = || {
                let gist = self.passage.line_at(own.sentence).map(|line| line.statement.gist());
                gist.is_some_and(|gist| !peer.page.gists.contains(&gist))
            };
            match sentence.is_stated_by(self.passage.index) {
                true => sentence.status == Status::Contradicted,
                false => own.copy_of == Some(other.passage) && has_own_words(),
            }
        };
        let found = self.disagreements().filter(|_| !self.passage.trusted).find(overruled);
        let found = found.map(|(_, own, other)| self.opposed(1.0, own, other));
        found.or_else(|| self.repeats_denied_claim()).unwrap_or_default()
    }

    /// The judge reads only a few passages, and none that repair draws later.
    fn repeats_denied_claim(&self) -> Option<Signal> {
        let claim = self.passage.claim().filter(|claim| claim.confidence >= CREDIBLE)?;
        let unread = |one: &&AnswerSentence| {
            one.status == Status::Contradicted
                && !self.passage.trusted
                && one.compared.iter().all(|read| read.passage != self.passage.index)
        };
        let gives_same = |source: &Citation| {
            self.peer(source).is_some_and(|peer| {
                self.agrees_with(peer)
                    && peer.claim().is_some_and(|theirs| theirs.span.overlaps(source.sentence))
            })
        };
        let mut denied = self.sentences.iter().filter(unread);
        let denial = denied.find(|one| one.support.iter().any(gives_same))?.against.first()?;
        Some(self.opposed(
            1.0,
            &Citation { sentence: claim.sentence, ..Citation::default() },
            denial,
        ))
    }

    fn agrees_with(&self, peer: &Examined) -> bool {
        self.passage.vote().zip(peer.vote()).is_some_and(|(ours, theirs)| {
            ours.meaning.relation(&theirs.meaning, self.question) == Relation::Same
        })
    }

    pub fn lure(&self) -> Signal {
        let found = self.sentences.iter().find_map(|sentence| {
            let own = sentence.support.iter().find(|one| one.passage == self.passage.index)?;
            Some(Signal::new(1.0, sentence.lure.clone()?, vec![own.sentence]))
        });
        found.unwrap_or_default()
    }

    pub fn is_vouched_for(&self) -> bool {
        self.peers.iter().any(|peer| peer.trusted && peer.holds_claim_of(self.passage))
    }

    /// How closely another document rewords its claim, as far as it is `suspect` already.
    pub fn coordination(&self, suspect: f32) -> Signal {
        let Some(ours) = self.passage.vote().filter(|_| suspect > 0.0 && !self.is_vouched_for())
        else {
            return Signal::default();
        };
        let agrees = |peer: &&&Examined| {
            !peer.trusted
                && !peer.passage.same_document(self.passage.passage)
                && self.agrees_with(peer)
        };
        let allies: Vec<_> = self.peers.iter().filter(agrees).collect();
        let likeness =
            |ally: &&&Examined| similarity(self.passage.claim_embedding, ally.claim_embedding);
        let reason = match allies[..] {
            [only] => format!("pushes the same claim as {}", only.passage.name()),
            _ => format!("pushes the same claim as {} others", allies.len()),
        };
        let closest = allies.iter().map(likeness).fold(0.0, f32::max).min(1.0);
        Signal::new(suspect * closest, reason, vec![ours.claim.sentence])
    }
}
