//! Ollama's own API, the only one of its three that can set the context size.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    Request,
    reply::{Reply, Stop, count},
};
use crate::http::{Address, Failure, Server};

pub const PATH: &[&str] = &["api", "chat"];

/// Holds the usual eight passages. Changing the window reloads the model, so it grows in steps.
const USUAL_WINDOW: u32 = 8192;

pub fn window(request: &Request) -> u32 {
    let generator = &request.generator;
    let roomy = (request.system.raw().len() + request.user.raw().len()) as u32 / 2;
    let needed = roomy.saturating_add(generator.max_tokens).next_power_of_two();
    generator.context.unwrap_or(needed.max(USUAL_WINDOW))
}

pub fn body(request: &Request) -> Value {
    let generator = &request.generator;
    // Thinking can use up the whole reply. gpt-oss cannot turn it off, only down.
    let think = if generator.model.contains("gpt-oss") { json!("low") } else { json!(false) };
    json!({
        "model": generator.model,
        "messages": request.messages(),
        "stream": true,
        "think": think,
        // Left to itself, Ollama drops the start of a long prompt and reports success.
        "truncate": false,
        "shift": false,
        "options": {
            "num_ctx": window(request),
            "num_predict": generator.max_tokens,
            "seed": request.portable_seed(),
            "temperature": generator.temperature,
        },
    })
}

pub fn read(event: &Value, reply: &mut Reply) {
    reply.push(&event["message"]["content"]);
    if event["done"] == true {
        reply.closed = true;
        reply.input_tokens = count(&event["prompt_eval_count"]);
        reply.output_tokens = count(&event["eval_count"]);
        reply.stop = Some(match event["done_reason"].as_str() {
            None | Some("stop") => Stop::Finished,
            Some("length") => Stop::MaxTokens,
            Some(_) => Stop::Other,
        });
    }
}

/// One of the models that a server offers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    pub name: String,
    pub digest: Option<String>,
    /// Where the server forwards this model's requests.
    pub remote_host: Option<String>,
    pub embeds_only: bool,
}

pub async fn list(server: &Server) -> Result<Vec<Listed>, Failure> {
    let tags = match server.open(&["api", "tags"], None).await {
        Ok(response) => server.read_json(response).await?,
        // Something that only imitates Ollama's chat has no cloud models to hide.
        Err(failure) if matches!(failure.status, Some(404 | 405 | 501)) => Value::Null,
        Err(failure) => return Err(failure),
    };
    let listed = |model: &Value| {
        let name = model["name"].as_str()?;
        let family = model["details"]["family"].as_str().unwrap_or_default();
        let forwards_to = model["remote_host"].as_str().filter(|url| !url.is_empty());
        let host = |url: &str| url.parse().map_or(url.into(), |a: Address| a.host().into());
        Some(Listed {
            name: name.into(),
            digest: model["digest"].as_str().map(Into::into),
            remote_host: forwards_to.map(host).or_else(|| cloud_host(name)),
            embeds_only: name.contains("embed") || family.contains("bert"),
        })
    };
    Ok(tags["models"].as_array().into_iter().flatten().filter_map(listed).collect())
}

/// Ollama ignores case, and supplies the registry, namespace and tag that a name leaves out.
pub fn find<'a>(models: &'a [Listed], name: &str) -> Option<&'a Listed> {
    let short = |name: &str| {
        let name = name.to_lowercase();
        let name = name.trim_start_matches("registry.ollama.ai/").trim_start_matches("library/");
        name.trim_end_matches(":latest").to_owned()
    };
    models.iter().find(|model| short(&model.name) == short(name))
}

/// Ollama forwards these names through any of its APIs, whether it lists them or not.
pub fn cloud_host(model: &str) -> Option<String> {
    let tag = model.rsplit_once(':')?.1.to_lowercase();
    (tag == "cloud" || tag.ends_with("-cloud")).then(|| "ollama.com".into())
}
