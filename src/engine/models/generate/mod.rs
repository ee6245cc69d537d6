//! Generative models: what is sent to them and what comes back.

use serde::{Deserialize, Serialize};

use crate::text::{Text, digest};

/// A generative model with everything that shapes its replies. It never holds an API key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Generator {
    /// As typed after `--model`, such as `smollm2` or `ollama:llama3.2`.
    pub spec: String,
    /// The other host that text goes to, if any.
    pub remote_host: Option<String>,
    /// Whether secrets and personal data are replaced by placeholders before they are sent.
    pub mask: bool,
}

impl Generator {
    /// The request that asks a question over passages, which the reply cites as `[1]`, `[2]`….
    pub fn request(&self, question: &str, passages: &[&str], seed: u64) -> Request {
        let user = format!("{}\n\n{question}", passages.join("\n\n"));
        Request { generator: self.clone(), system: Text::default(), user: user.into(), seed }
    }

    /// The price of a reply in US dollars, if the profile gives prices.
    pub fn cost(&self, _generation: &Generation) -> Option<f64> {
        None
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Request {
    pub generator: Generator,
    pub system: Text,
    pub user: Text,
    pub seed: u64,
}

impl Request {
    pub fn digest(&self) -> String {
        digest(["generate", &serde_json::to_string(self).expect("a request is plain data")])
    }
}

/// A complete, non-empty reply.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Generation {
    pub text: Text,
    pub input_tokens: u32,
    pub output_tokens: u32,
    pub millis: u64,
}
