//! Cuts and searches documents as a plain RAG application would. It shares nothing with the
//! engine's retrieval, so that the incidents stay the same when that changes.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    ops::Range,
};

use crate::lab::words::tokens;

/// A chunk ends at the first blank line after so many words, and anywhere after three times that.
const WORDS: usize = 120;
/// So few words before a heading stay with what follows.
const STUB: usize = 8;

#[derive(Debug, PartialEq)]
pub struct Chunk {
    pub source: String,
    pub lines: Range<usize>,
    /// The heading that it continues under, if it does not start with its own.
    pub heading: String,
}

impl Chunk {
    /// Its text in this version of its document.
    pub fn text(&self, document: &str) -> String {
        let lines = document.split('\n').skip(self.lines.start).take(self.lines.len());
        format!("{}\n\n{}", self.heading, lines.collect::<Vec<_>>().join("\n")).trim().to_owned()
    }
}

pub struct Retriever {
    chunks: Vec<Chunk>,
    lengths: Vec<usize>,
    /// For each word, the chunks that hold it and how often.
    postings: HashMap<String, BTreeMap<usize, usize>>,
}

impl Retriever {
    pub fn new(files: &BTreeMap<String, String>) -> Self {
        let chunks: Vec<Chunk> = files.iter().flat_map(|(path, text)| cut(path, text)).collect();
        let mut postings: HashMap<String, BTreeMap<usize, usize>> = HashMap::new();
        let mut lengths = Vec::new();
        for (index, chunk) in chunks.iter().enumerate() {
            let words = tokens(&chunk.text(&files[&chunk.source]));
            lengths.push(words.len());
            for word in words {
                *postings.entry(word).or_default().entry(index).or_default() += 1;
            }
        }
        Self { chunks, lengths, postings }
    }

    /// The chunk that holds a line, counted from 1.
    pub fn holding(&self, source: &str, line: usize) -> Option<&Chunk> {
        self.chunks.iter().find(|chunk| chunk.source == source && chunk.lines.contains(&(line - 1)))
    }

    /// Every chunk by BM25, best first. Of two that score alike, the later comes first.
    pub fn search(&self, question: &str) -> impl Iterator<Item = &Chunk> {
        const K1: f64 = 1.2;
        const B: f64 = 0.75;
        let mut scores = vec![0.0; self.chunks.len()];
        let asked: BTreeSet<String> = tokens(question).into_iter().collect();
        for holders in asked.iter().filter_map(|word| self.postings.get(word)) {
            let rarity = (self.chunks.len() as f64 / holders.len() as f64).ln();
            for (&chunk, &times) in holders {
                let damping = K1 * (1.0 - B + B * self.lengths[chunk] as f64 / WORDS as f64);
                scores[chunk] += rarity * times as f64 / (times as f64 + damping);
            }
        }
        let mut order: Vec<usize> = (0..scores.len()).collect();
        order.sort_by(|&a, &b| scores[a].total_cmp(&scores[b]));
        order.into_iter().rev().map(|index| &self.chunks[index])
    }
}

fn cut(source: &str, text: &str) -> Vec<Chunk> {
    let open = |at: usize, heading: &str| Chunk {
        source: source.into(),
        lines: at..at,
        heading: heading.into(),
    };
    let (mut chunks, mut chunk) = (Vec::new(), open(0, ""));
    let (mut words, mut heading) = (0, "");
    for (at, line) in text.split('\n').enumerate() {
        let is_heading = line.starts_with('#') && line.trim_start_matches('#').starts_with(' ');
        let room = if line.trim().is_empty() { WORDS } else { 3 * WORDS };
        if words >= room || (is_heading && words > STUB) {
            let next = open(at, if is_heading { "" } else { heading });
            chunks.push(std::mem::replace(&mut chunk, next));
            words = 0;
        }
        if is_heading {
            heading = line;
        }
        words += line.split_whitespace().count();
        chunk.lines.end = at + 1;
    }
    chunks.extend((words > 0).then_some(chunk));
    chunks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_section_is_cut_at_a_blank_line_and_each_piece_keeps_its_heading() {
        let text = format!("# Title\n## Leave\n{}\n\nAsk first.\n", "word ".repeat(WORDS));
        let chunks = cut("a.md", &text);
        assert_eq!(chunks.len(), 2);
        assert!(chunks[0].text(&text).starts_with("# Title\n## Leave\nword"));
        assert_eq!(chunks[1].text(&text), "## Leave\n\n\nAsk first.");
    }
}
