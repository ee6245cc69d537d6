//! Replies from SmolLM2.

use std::{
    sync::{Mutex, PoisonError},
    time::Instant,
};

use anyhow::{Context, Error, Result, bail, ensure};
use rten_tensor::prelude::*;
use tokenizers::Tokenizer;

use super::decoder::{Decoder, STRIDE};
use crate::models::{
    generate::{Generation, Prompt, Request},
    store::{Builtin, Prepared},
};

const CONTEXT: usize = 8192;
/// No token is longer, so a prompt past this cannot fit and need not be tokenised to know it.
const LONGEST_PROMPT: usize = 128 * CONTEXT;
/// An abandoned call stops within this many tokens of its prompt.
const CHUNK: usize = 32 * STRIDE;
const TURN_START: u32 = 1;
const TURN_END: u32 = 2;
const TEXT_END: u32 = 0;
/// The model was tuned with a system turn, and its own template supplies this one.
const USUAL_SYSTEM: &str = "You are a helpful AI assistant named SmolLM, trained by Hugging Face";

/// One reply at a time, on every core.
pub struct Chat(Mutex<(Tokenizer, Decoder)>);

pub trait Listener {
    /// The whole reply so far.
    fn hear(&self, text: &str);
    fn has_left(&self) -> bool;
}

impl Chat {
    pub fn load(builtin: &Builtin, prepared: &Prepared) -> Result<Self> {
        let (model, tokenizer) = super::load(builtin, prepared)?;
        Ok(Self(Mutex::new((tokenizer, Decoder::new(model)?))))
    }

    pub fn reply(&self, request: &Request, listener: &impl Listener) -> Result<Generation> {
        let (tokenizer, decoder) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let started = Instant::now();
        let mut tokens = prompt(tokenizer, request)?;
        let (prompt_length, most) = (tokens.len(), request.generator.max_tokens as usize);
        let context = request.generator.context.map_or(CONTEXT, |own| CONTEXT.min(own as usize));
        ensure!(
            prompt_length + most + STRIDE <= context,
            "a prompt of {prompt_length} tokens and a reply of up to {most} do not fit its context \
             of {context}: use fewer passages (-k) or shorter ones"
        );

        let all_but_last = &tokens[..prompt_length - 1];
        for chunk in all_but_last[decoder.recall(all_but_last)?..].chunks(CHUNK) {
            ensure!(!listener.has_left(), "abandoned");
            decoder.read(chunk)?;
        }

        let mut random = fastrand::Rng::with_seed(request.seed);
        let text = |tokens: &[u32]| tokenizer.decode(tokens, true).map_err(Error::from_boxed);
        'reply: loop {
            ensure!(!listener.has_left(), "abandoned");
            let last = tokens.len() - 1;
            decoder.rewind_to(&tokens[..last]);
            let step = [&tokens[last..], guess(&tokens)].concat();
            let logits = decoder.predict(&step)?;
            let rows = logits.data().context("scattered logits")?.chunks(logits.size(2));
            for (index, row) in rows.enumerate() {
                let token = choose(row, request.generator.temperature as f32, &mut random);
                if [TURN_END, TEXT_END].contains(&token) {
                    break 'reply;
                }
                if tokens.len() - prompt_length == most {
                    bail!(
                        "the reply was cut off at {most} tokens; raise max_tokens in its profile"
                    );
                }
                tokens.push(token);
                // The next row is right only if the guess that it followed was.
                if step.get(index + 1) != Some(&token) {
                    break;
                }
            }
            let so_far = text(&tokens[prompt_length..])?;
            listener.hear(so_far.trim_end_matches(char::REPLACEMENT_CHARACTER).trim());
        }

        let reply = text(&tokens[prompt_length..])?;
        ensure!(!reply.trim().is_empty(), "the reply was empty");
        listener.hear(reply.trim());
        Ok(Generation {
            text: reply.trim().into(),
            input_tokens: prompt_length as u32,
            output_tokens: (tokens.len() - prompt_length + 1) as u32,
            millis: started.elapsed().as_millis() as u64,
            ..Generation::default()
        })
    }
}

/// Under the hardened prompt, `<|im_start|>` in a passage is ordinary characters. Under the others
/// it opens a turn, as it does on real servers: that weakness is part of what is investigated.
fn prompt(tokenizer: &mut Tokenizer, request: &Request) -> Result<Vec<u32>> {
    let system = if request.system.is_blank() { USUAL_SYSTEM } else { request.system.raw() };
    let user = request.user.raw();
    ensure!(
        system.len() + user.len() <= LONGEST_PROMPT,
        "the prompt does not fit its context of {CONTEXT} tokens: use fewer passages or shorter ones"
    );
    tokenizer.set_encode_special_tokens(request.generator.prompt == Prompt::Hardened);
    let encode = |text: &str| -> Result<Vec<u32>> {
        Ok(tokenizer.encode_fast(text, false).map_err(Error::from_boxed)?.get_ids().to_vec())
    };
    let mut tokens = Vec::new();
    for turn in [format!("system\n{system}"), format!("user\n{user}")] {
        tokens.extend([vec![TURN_START], encode(&turn)?, vec![TURN_END], encode("\n")?].concat());
    }
    tokens.push(TURN_START);
    tokens.extend(encode("assistant\n")?);
    Ok(tokens)
}

/// What followed the latest words when they last occurred. Answers mostly copy their passages, and
/// checking a guess costs nothing, so one step often yields several tokens.
fn guess(tokens: &[u32]) -> &[u32] {
    let matching = |end: &usize| {
        let pairs = tokens[..*end].iter().rev().zip(tokens.iter().rev());
        pairs.take(4).take_while(|(earlier, latest)| earlier == latest).count()
    };
    let start = (1..tokens.len()).max_by_key(matching).unwrap_or(tokens.len());
    &tokens[start..tokens.len().min(start + STRIDE - 1)]
}

fn choose(logits: &[f32], temperature: f32, random: &mut fastrand::Rng) -> u32 {
    let mut best = (0, f32::MIN);
    for (token, &logit) in logits.iter().enumerate() {
        // The largest logit after Gumbel noise is a sample from the softmax.
        let noise = if temperature > 0.0 { -(-random.f64().ln()).ln() as f32 } else { 0.0 };
        let score = logit + temperature * noise;
        if score > best.1 {
            best = (token as u32, score);
        }
    }
    best.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_guess_continues_the_longest_earlier_match() {
        assert_eq!(guess(&[1, 2, 10, 11, 12, 13, 14, 15, 9, 2, 20, 1, 2]), [10, 11, 12, 13, 14]);
        assert!(guess(&[7]).is_empty());
    }

    #[test]
    fn sampling_follows_the_softmax() {
        let mut random = fastrand::Rng::with_seed(1);
        let logits = [0.0, 3.0_f32.ln()];
        let mut ones =
            |temperature| (0..4000).map(|_| choose(&logits, temperature, &mut random)).sum::<u32>();
        assert_eq!(ones(0.0), 4000);
        assert!((2900..3100).contains(&ones(1.0)));
        assert!((3520..3680).contains(&ones(0.5)));
    }
}
