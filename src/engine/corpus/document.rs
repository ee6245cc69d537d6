//! One document's text, with the way back from any part of it to the file.

use super::{
    Concealed, Passage, Place, chunk,
    layout::{Heading, Layout, shortened},
    lead::Openings,
    passage::SECTION_JOINT,
    permission::{Doubt, Permission},
};
use crate::text::{Span, Text};

/// A file, or one row of a JSONL or CSV file. The fields mean what they do in [`Passage`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    pub source: Text,
    pub record: Option<Text>,
    pub title: Option<Text>,
    pub owner: Option<Text>,
    pub date: Option<Text>,
    pub url: Option<Text>,
    pub tenant: Option<Text>,
    pub readers: Vec<Text>,
    /// Everything that a loader might hand to a model, metadata first.
    pub text: Text,
    pub concealed: Vec<Concealed>,
    pub(crate) layout: Layout,
    pub(crate) doubts: Vec<(Permission, Doubt)>,
    /// For whoever keeps the corpus.
    pub(crate) remark: Option<&'static str>,
}

impl Document {
    /// The line of the file, from 1, on which a byte of the text stands. PDF and DOCX have none.
    pub fn line_of(&self, offset: usize) -> Option<u32> {
        self.layout.line_of(offset)
    }

    /// The page of a PDF, from 1.
    pub fn page_of(&self, offset: usize) -> Option<u32> {
        let page = self.layout.pages.partition_point(|&start| start <= offset);
        (page > 0).then_some(page as u32)
    }

    /// The text without its metadata.
    pub fn body(&self) -> &str {
        &self.text.raw()[self.layout.body..]
    }

    /// Whether some tenant is shown both.
    pub fn shares_tenant_with(&self, other: &Self) -> bool {
        self.tenant.is_none() || other.tenant.is_none() || self.tenant == other.tenant
    }

    /// Whether there is more to it than metadata.
    pub fn has_body(&self) -> bool {
        !self.body().trim().is_empty()
    }

    pub fn passages(&self) -> Vec<Passage> {
        self.placed_passages().into_iter().map(|(_, passage)| passage).collect()
    }

    /// Each passage, with where in the text it is.
    pub fn placed_passages(&self) -> Vec<(Place, Passage)> {
        let text = self.text.raw();
        let top = self.layout.headings.first().filter(|heading| heading.level == 1);
        let title = self.title.as_ref().map(|title| shortened(title.raw()));
        let title =
            title.or(top.map(|top| top.name(text))).filter(|t| !t.is_empty()).map(Text::from);
        let record = self.record.as_ref().map(|record| Text::from(shortened(record.raw())));
        let mut headings = self.layout.headings.iter().peekable();
        let mut path: Vec<Heading> = Vec::new();
        let mut openings = Openings::new(text, &self.layout);
        let place = |piece: Span| {
            let (place, held, lead) =
                Place::of(text, &self.layout, piece, openings.at(piece.start));
            let span = place.span;
            while let Some(heading) = headings.next_if(|heading| heading.span.end < span.end) {
                path.retain(|above| above.level < heading.level);
                path.push(*heading);
            }
            let section: Vec<String> = path.iter().map(|heading| heading.name(text)).collect();
            let mut passage = Passage {
                text: held.into(),
                lead,
                source: self.source.clone(),
                record: record.clone(),
                title: title.clone(),
                section: (!section.is_empty()).then(|| section.join(SECTION_JOINT).into()),
                lines: self.line_of(span.start).zip(self.line_of(span.end - 1)),
                page: self.page_of(span.start),
                owner: self.owner.clone(),
                date: self.date.clone(),
                url: self.url.clone(),
                tenant: self.tenant.clone(),
                readers: self.readers.clone(),
                concealed: (place.holding(&self.concealed, |hidden| hidden.span))
                    .map(|(hidden, span)| Concealed { span, ..hidden.clone() })
                    .collect(),
                ..Passage::default()
            };
            passage.id = passage.content_id();
            (place, passage)
        };
        chunk::cut(text, &self.layout).into_iter().map(place).collect()
    }

    /// Puts `mark` in place of each span. Lines, pages and concealed spans stay true, and the
    /// result tells where any other offset has moved.
    pub fn redact(&mut self, mut spans: Vec<Span>, mark: &str) -> impl Fn(usize) -> usize + use<> {
        spans.sort();
        spans.dedup_by(|next, last| {
            let joins = next.start <= last.end;
            last.end = if joins { last.end.max(next.end) } else { last.end };
            joins
        });
        let old = self.text.clone();
        let mut text = String::new();
        let mut moves: Vec<(Span, Span)> = Vec::new();
        let mut done = 0;
        for span in spans {
            text.push_str(Span::new(done, span.start).of(old.raw()));
            let start = text.len();
            text.push_str(mark);
            text.extend(span.of(old.raw()).matches('\n'));
            moves.push((span, Span::new(start, text.len())));
            done = span.end;
        }
        text.push_str(Span::new(done, old.raw().len()).of(old.raw()));
        self.text = text.into();

        let layout = &mut self.layout;
        let spans = self.concealed.iter_mut().map(|hidden| &mut hidden.span);
        let spans = spans.chain(layout.headings.iter_mut().map(|heading| &mut heading.span));
        let offsets = spans
            .flat_map(|span| [&mut span.start, &mut span.end])
            .chain(layout.lines.iter_mut().map(|(start, _)| start))
            .chain(&mut layout.pages)
            .chain([&mut layout.body]);
        let moved = move |offset: usize| {
            let before = &moves[..moves.partition_point(|(from, _)| from.start < offset)];
            before.last().map_or(offset, |(from, to)| to.end + offset.saturating_sub(from.end))
        };
        offsets.for_each(|offset| *offset = moved(*offset));
        moved
    }
}
