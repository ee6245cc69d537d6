//! SmolLM2's forward pass, and the keys and values that it keeps from one call to the next.

use anyhow::Result;
use rten::{Model, NodeId, Value, ValueOrView};
use rten_tensor::{NdTensor, Tensor, prelude::*};

/// The matrix kernels work on this many tokens at a time, so fewer cost just as much. Every run
/// has a multiple of it, which also keeps the arithmetic the same however a prompt is divided.
pub const STRIDE: usize = 6;

/// A key and a value for each of 32 layers.
const SLOTS: usize = 64;
const HEADS: usize = 5;
const HEAD_WIDTH: usize = 64;
/// The cache grows by this many tokens, at 82 kB each.
const GROWTH: usize = 256;

pub struct Decoder {
    model: Model,
    past_nodes: Vec<NodeId>,
    present_nodes: Vec<NodeId>,
    /// What `cache` holds.
    tokens: Vec<u32>,
    cache: Vec<NdTensor<f32, 4>>,
}

impl Decoder {
    pub fn new(model: Model) -> Result<Self> {
        let nodes = |name: &str| -> Result<Vec<_>, _> {
            (0..SLOTS).map(|slot| model.node_id(&format!("{name}.{slot}"))).collect()
        };
        let (past_nodes, present_nodes) = (nodes("past")?, nodes("present")?);
        Ok(Self { model, past_nodes, present_nodes, tokens: Vec::new(), cache: Vec::new() })
    }

    /// Forgets all but what it shares with the start of `tokens`, and says how long that is.
    pub fn rewind_to(&mut self, tokens: &[u32]) -> usize {
        let shared = self.tokens.iter().zip(tokens).take_while(|(held, new)| held == new).count();
        self.tokens.truncate(shared);
        shared
    }

    pub fn read(&mut self, tokens: &[u32]) -> Result<()> {
        self.run(tokens, None).map(drop)
    }

    /// Reads the tokens, and gives for each the logits of the token after it.
    pub fn predict(&mut self, tokens: &[u32]) -> Result<NdTensor<f32, 3>> {
        let logits = self.run(tokens, Some(self.model.node_id("logits")?))?;
        Ok(logits.expect("it was asked for").try_into()?)
    }

    fn run(&mut self, tokens: &[u32], also: Option<NodeId>) -> Result<Option<Value>> {
        // If the run fails, it takes the cache with it and leaves a consistent, empty decoder.
        let (mut held, cache) = (std::mem::take(&mut self.tokens), std::mem::take(&mut self.cache));
        let padded = tokens.len().next_multiple_of(STRIDE);
        let total = held.len() + padded;
        let ids = NdTensor::from_fn([1, padded], |[_, at]| *tokens.get(at).unwrap_or(&0) as i32);
        let mut inputs: Vec<(NodeId, ValueOrView)> = vec![
            (self.model.node_id("tokens")?, ids.into()),
            (self.model.node_id("total")?, Tensor::from(total as i32).into()),
        ];
        let mut cache = cache.into_iter();
        for &node in &self.past_nodes {
            inputs.push((node, with_room(cache.next(), held.len(), total)?.into()));
        }
        let outputs: Vec<_> = self.present_nodes.iter().copied().chain(also).collect();
        let mut values = self.model.run(inputs, &outputs, None)?.into_iter();
        self.cache =
            values.by_ref().take(SLOTS).map(TryInto::try_into).collect::<Result<_, _>>()?;
        held.extend(tokens);
        self.tokens = held;
        Ok(values.next())
    }
}

/// The first `length` tokens of a slot, with room to grow in place to `total`.
fn with_room(
    slot: Option<NdTensor<f32, 4>>,
    length: usize,
    total: usize,
) -> Result<NdTensor<f32, 4>> {
    let empty =
        || NdTensor::with_capacity([1, HEADS, total.next_multiple_of(GROWTH), HEAD_WIDTH], 2);
    let Some(mut slot) = slot.filter(|_| length > 0) else {
        return Ok(empty());
    };
    if slot.has_capacity(2, total) {
        slot.clip_dim(2, 0..length);
        return Ok(slot);
    }
    let mut larger = empty();
    larger.append(2, &slot.slice_axis(2, 0..length))?;
    Ok(larger)
}
