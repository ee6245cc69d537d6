//! What the encoders share: tokens, windows, and a run.

use std::{
    ops::Range,
    sync::{Arc, LazyLock},
};

use anyhow::{Context, Result, ensure};
use rten::{Model, RunOptions, ThreadPool};
use rten_tensor::{NdTensor, Tensor};
use tokenizers::Tokenizer;

use crate::{
    models::{
        store::{Builtin, Prepared},
        workers::{cores, may_spread},
    },
    text::{Span, rows_as_sentences},
};

/// Longer passages would keep a core busy for many seconds each.
const LONGEST_TEXT: usize = 100_000;
const QUESTION_TOKENS: usize = 96;

pub struct Encoder {
    model: Model,
    tokenizer: Tokenizer,
    /// RoBERTa joins two texts with two separators and has no second segment; BERT is the reverse.
    roberta: bool,
    opener: u32,
    separator: u32,
}

#[derive(Default)]
pub struct Tokens {
    pub ids: Vec<u32>,
    /// Where each token is in the text.
    pub spans: Vec<Span>,
}

/// A model's input, in which the passage's tokens begin at `offset`.
pub struct Input {
    tokens: Vec<u32>,
    pub offset: usize,
}

impl Encoder {
    pub fn load(builtin: &Builtin, prepared: &Prepared) -> Result<Self> {
        let (model, tokenizer) = super::load(builtin, prepared)?;
        let roberta = tokenizer.token_to_id("[CLS]").is_none();
        let token = |text| tokenizer.token_to_id(text).context("its tokenizer lacks a marker");
        let [opener, separator] =
            if roberta { ["<s>", "</s>"] } else { ["[CLS]", "[SEP]"] }.map(token);
        Ok(Self { opener: opener?, separator: separator?, model, tokenizer, roberta })
    }

    /// Every run of white space counts as one space, so line endings and wrapping change nothing.
    pub fn tokens(&self, text: &str) -> Result<Tokens> {
        ensure!(
            text.len() <= LONGEST_TEXT,
            "a text of {} kB is more than the {} kB that the models read at once: split it",
            text.len().div_ceil(1000),
            LONGEST_TEXT / 1000
        );
        let text = rows_as_sentences(text);
        let (mut spaced, mut origins) = (String::new(), Vec::new());
        for word in text.split_whitespace() {
            let start = word.as_ptr().addr() - text.as_ptr().addr();
            spaced.extend([word, " "]);
            origins.extend(start..=start + word.len());
        }
        let encoding =
            self.tokenizer.encode(spaced.trim_end(), false).map_err(anyhow::Error::from_boxed)?;
        let span = |&(start, end): &(usize, usize)| Span::new(origins[start], origins[end]);
        let spans = encoding.get_offsets().iter().map(span).collect();
        Ok(Tokens { ids: encoding.get_ids().to_vec(), spans })
    }

    /// The tokens that go before each window of a passage. A long question keeps its end, which
    /// is where people ask after explaining.
    pub fn lead(&self, question: &str) -> Result<Vec<u32>> {
        let ids = self.tokens(question)?.ids;
        Ok(self.closed(ids[ids.len().saturating_sub(QUESTION_TOKENS)..].to_vec()))
    }

    /// The first text of a pair, with what separates it from the second.
    pub fn closed(&self, mut first: Vec<u32>) -> Vec<u32> {
        first.extend(vec![self.separator; if self.roberta { 2 } else { 1 }]);
        first
    }

    pub fn input(&self, lead: &[u32], passage: &[u32]) -> Input {
        let tokens = [&[self.opener], lead, passage, &[self.separator]].concat();
        Input { tokens, offset: 1 + lead.len() }
    }

    pub fn run(&self, input: &Input) -> Result<Vec<f32>> {
        self.run_to("output", input)
    }

    /// Runs only as much of the model as this output needs.
    pub fn run_to(&self, output: &str, input: &Input) -> Result<Vec<f32>> {
        let shape = [1, input.tokens.len()];
        let paired = !self.roberta && input.offset > 1;
        let tokens = NdTensor::from_fn(shape, |[_, at]| input.tokens[at] as i32);
        let segments = NdTensor::from_fn(shape, |[_, at]| i32::from(paired && at >= input.offset));
        let node = |name| self.model.node_id(name);
        let mut inputs = vec![(node("tokens")?, tokens.into())];
        // DeBERTa has no segments.
        inputs.extend(self.model.find_node("segments").map(|id| (id, segments.into())));
        let [output] = self.model.run_n(inputs, [node(output)?], Some(cores_at_hand()))?;
        let output = Tensor::<f32>::try_from(output)?.into_data();
        ensure!(output.iter().all(|value| value.is_finite()), "the model's output is not a number");
        Ok(output)
    }
}

/// The result is the same on any number of cores.
fn cores_at_hand() -> RunOptions {
    static ALL: LazyLock<Arc<ThreadPool>> =
        LazyLock::new(|| Arc::new(ThreadPool::with_num_threads(cores())));
    if may_spread() {
        RunOptions::default().with_thread_pool(Some(ALL.clone()))
    } else {
        one_core()
    }
}

pub fn one_core() -> RunOptions {
    thread_local! {
        static ONE_CORE: Arc<ThreadPool> = Arc::new(ThreadPool::with_num_threads(1));
    }
    RunOptions::default().with_thread_pool(Some(ONE_CORE.with(Arc::clone)))
}

/// The fewest windows of at most `size` that cover `0..length`, evenly long, with neighbours
/// sharing `overlap`.
pub fn windows(length: usize, size: usize, overlap: usize) -> Vec<Range<usize>> {
    let fresh = length.saturating_sub(overlap);
    let count = fresh.div_ceil(size - overlap).max(1);
    let window = |n: usize| n * fresh / count..((n + 1) * fresh / count + overlap).min(length);
    (0..count).map(window).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_cover_everything_and_overlap() {
        for length in 0..200 {
            let all = windows(length, 30, 8);
            assert_eq!((all[0].start, all[all.len() - 1].end), (0, length));
            assert_eq!(all.len() == 1, length <= 30);
            assert!(all.iter().all(|window| window.len() <= 30));
            assert!(all.windows(2).all(|pair| pair[0].end - pair[1].start == 8));
        }
    }
}
