//! Production's embedding model.

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::{Value, json};

use super::config::{StoreConfig, TIMEOUT};
use crate::{
    http::{Failure, Server},
    models::{
        Local, Models, Priority,
        generate::{Api, ollama},
    },
};

pub enum Embedder {
    BuiltIn(Models),
    Served { api: Api, model: String, dimensions: Option<u32>, server: Server },
}

impl Embedder {
    pub fn new(config: &StoreConfig, models: &Models) -> Result<Self> {
        if config.embedder == "builtin" {
            return Ok(Self::BuiltIn(models.clone()));
        }
        let Some((api @ (Api::Ollama | Api::OpenAi), model)) = Api::parse(&config.embedder) else {
            bail!("embedder must be builtin (all-MiniLM-L6-v2), ollama:NAME or openai:NAME");
        };
        let (address, key) = (config.embedder_url.clone(), config.embedder_key_env.clone());
        let server = api.server(address, key, TIMEOUT)?;
        Ok(Self::Served { api, model: model.into(), dimensions: config.dimensions, server })
    }

    /// The other host that embedded text goes to, if any.
    pub async fn remote_host(&self) -> Result<Option<String>> {
        let Self::Served { api, model, server, .. } = self else { return Ok(None) };
        if !server.address.is_loopback() {
            return Ok(Some(server.address.host().into()));
        }
        let listed = match api {
            Api::Ollama => ollama::list(server).await.map_err(|f| explain(model, server, &f))?,
            _ => Vec::new(),
        };
        let forwards_to = ollama::find(&listed, model).and_then(|found| found.remote_host.clone());
        Ok(forwards_to.or_else(|| ollama::cloud_host(model)))
    }

    pub async fn embed(&self, text: String) -> Result<Vec<f32>> {
        let vector = match self {
            Self::BuiltIn(models) => {
                let models = models.clone();
                let embed = move || models.embed(Local::Neural, &[&text], Priority::Question);
                tokio::task::spawn_blocking(embed).await??.pop()
            }
            Self::Served { api, model, dimensions, server } => {
                // Ollama may shorten a long text, as it did when production stored it.
                let mut body = json!({"model": model, "input": [text]});
                if let Some(dimensions) = dimensions {
                    body["dimensions"] = json!(dimensions);
                }
                let (path, place): (&[&str], _) = match api {
                    Api::Ollama => (&["api", "embed"], "/embeddings/0"),
                    _ => (&["embeddings"], "/data/0/embedding"),
                };
                let reply = server.json(path, Some(&body)).await;
                let reply = reply.map_err(|failure| explain(model, server, &failure))?;
                reply.pointer(place).and_then(vector)
            }
        };
        let vector = vector.context("the embedder's reply holds no vector; check embedder_url")?;
        ensure!(vector.iter().any(|x| *x != 0.), "the embedder gave an empty vector");
        Ok(vector)
    }
}

fn explain(model: &str, server: &Server, failure: &Failure) -> anyhow::Error {
    anyhow!("embedder {model}: {}", server.describe(failure))
}

pub fn vector(value: &Value) -> Option<Vec<f32>> {
    value.as_array()?.iter().map(|x| Some(x.as_f64()? as f32)).collect()
}

pub fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(x, y)| x * y).sum::<f32>();
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt().max(f32::MIN_POSITIVE)
}
