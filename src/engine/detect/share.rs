//! A passage's share of the secrets that were found on its whole document.

use super::{Detection, mask};
use crate::{corpus::Passage, text::Span};

/// What a passage carries, where it stands in `text`.
pub(super) fn detections(passage: &Passage, text: &str, repeats_too: bool) -> Vec<Detection> {
    let (original, mut found) = (passage.text.raw(), Vec::new());
    let unchanged = text == original;
    for carried in passage.sensitive.iter().filter(|carried| repeats_too || !carried.repeated) {
        // A case file can say anything here.
        let value = carried.span.of(original);
        let label = carried.code.split_once('.').map_or("", |(_, label)| label);
        let Some(detection) = mask::labelled(label, carried.span).filter(|_| !value.is_empty())
        else {
            continue;
        };
        if unchanged {
            found.push(detection);
            continue;
        }
        let places = text.match_indices(value).map(|(at, _)| Span::new(at, at + value.len()));
        found.extend(places.map(|span| Detection { span, ..detection.clone() }));
    }
    found
}
