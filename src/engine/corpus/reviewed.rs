//! What a passage can say of its own review.

use jiff::Timestamp;

use super::{ChangeKind, Origin, Passage, Revision};
use crate::text::Span;

impl Passage {
    /// What has changed in it since the baseline.
    pub fn changes(&self) -> &[Revision] {
        self.review.as_ref().filter(|_| !self.is_former()).map_or(&[], |review| &review.changes)
    }

    /// The number of the change that bears most on a span.
    pub fn change_at(&self, span: Span) -> Option<usize> {
        let bearing = self.changes().iter().enumerate().filter(|(_, it)| it.reach.overlaps(span));
        let remoteness = |it: &Revision| match it.kind {
            ChangeKind::Added => 3,
            ChangeKind::Removed => 2,
            _ => u8::from(!it.span.overlaps(span)),
        };
        bearing.min_by_key(|(_, it)| remoteness(it)).map(|(number, _)| number)
    }

    /// Whether reviewed words of it were replaced, moved or deleted.
    pub fn is_contested(&self) -> bool {
        self.changes().iter().any(|change| change.kind != ChangeKind::Added)
    }

    /// Whether it is the baseline's version of another passage.
    pub fn is_former(&self) -> bool {
        self.review.as_ref().is_some_and(|review| review.former_of.is_some())
    }

    pub fn is_former_of(&self, other: &Self) -> bool {
        self.review.as_ref().is_some_and(|review| review.former_of.as_ref() == Some(&other.id))
    }

    /// Whether a likeness between the two would make one an edited copy of the other.
    pub fn may_be_copy_of(&self, other: &Self) -> bool {
        match self.is_former() || other.is_former() {
            true => self.is_former_of(other) || other.is_former_of(self),
            false => !self.same_document(other),
        }
    }

    /// Where the statement at a span came from. Without a span: its latest change.
    pub fn origin(&self, span: Option<Span>) -> Option<&Origin> {
        let change = span.map_or(Some(0), |span| self.change_at(span));
        let changed = change.and_then(|number| self.changes().get(number)?.origin.as_ref());
        let dated = self.history.iter().filter(|it| span.is_none_or(|span| it.span.overlaps(span)));
        changed.or(dated
            .map(|it| &it.origin)
            .max_by_key(|origin| origin.last_known().map_or(Timestamp::MAX, |commit| commit.time)))
    }

    /// Those of its changes, then those of all its statements.
    pub fn origins(&self) -> impl Iterator<Item = (Span, &Origin)> {
        let changes = self.changes().iter().filter_map(|it| Some((it.span, it.origin.as_ref()?)));
        changes.chain(self.history.iter().map(|it| (it.span, &it.origin)))
    }

    /// Every span of its review and its history.
    pub(crate) fn reviewed_spans(&mut self) -> impl Iterator<Item = &mut Span> {
        let changes = self.review.iter_mut().flat_map(|review| &mut review.changes);
        let spans = changes.flat_map(|change| [&mut change.span, &mut change.reach]);
        spans.chain(self.history.iter_mut().map(|dated| &mut dated.span))
    }
}
