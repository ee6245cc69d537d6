//! Qdrant over HTTP. Only its reading endpoints are used.

use anyhow::{Context, Result, anyhow, bail};
use serde_json::{Value, json};

use super::{Condition, Query, StoreConfig, config::TIMEOUT, embedder::vector, record::Record};
use crate::http::{Address, Server};

pub struct Qdrant {
    server: Server,
    collection: String,
    /// Empty for the unnamed vector.
    using: String,
    /// LangChain nests its metadata, and LlamaIndex does not.
    nested: bool,
}

impl Qdrant {
    pub async fn open(address: &Address, config: &StoreConfig) -> Result<Self> {
        let server = Server::new(address.clone(), TIMEOUT)?;
        let mut store = Self {
            server: server.with_key("api-key", config.secret_env.clone()),
            collection: config.collection.clone(),
            using: String::new(),
            nested: false,
        };
        let about = store.call(&[], None).await?;
        store.using =
            choose_vector(&about["config"]["params"]["vectors"], config.vector.as_deref())?;
        let first = json!({"limit": 1, "with_payload": ["page_content", "_node_type"]});
        let first = store.call(&["points", "scroll"], Some(first)).await?;
        let point = first["points"].get(0).context("the collection is empty")?;
        store.nested = point["payload"]["page_content"].is_string();
        if !store.nested && point["payload"]["_node_type"].is_null() {
            bail!("the collection has neither LangChain's nor LlamaIndex's layout");
        }
        Ok(store)
    }

    pub fn describe(&self) -> &'static str {
        if self.nested { "Qdrant, LangChain layout" } else { "Qdrant, LlamaIndex layout" }
    }

    pub async fn fetch(&self, query: &Query<'_>) -> Result<Vec<Record>> {
        let must: Vec<Value> = query.conditions.iter().map(|c| self.filter(c)).collect();
        let mut body =
            json!({"filter": {"must": must}, "limit": query.limit, "with_payload": true});
        let endpoint = match query.near {
            Some(near) => {
                body["query"] = json!(near);
                if !self.using.is_empty() {
                    body["using"] = json!(self.using);
                }
                "query"
            }
            None => {
                body["with_vector"] = true.into();
                "scroll"
            }
        };
        let result = self.call(&["points", endpoint], Some(body)).await?;
        let points = result["points"].as_array().context("the reply lists no points")?;
        Ok(points.iter().map(|point| self.record(point)).collect())
    }

    fn filter(&self, condition: &Condition) -> Value {
        let path = |key: &str| if self.nested { format!("metadata.{key}") } else { key.to_owned() };
        let empty = |key: &str| json!({"is_empty": {"key": path(key)}});
        match condition {
            Condition::Has(key) => json!({"must_not": [empty(key)]}),
            Condition::UnsetOrAny(key, names) => {
                let any = |values: Value| json!({"key": path(key), "match": {"any": values}});
                let texts: Vec<&str> = names.iter().map(String::as_str).chain([""]).collect();
                let numbers: Vec<i64> = names.iter().filter_map(|name| name.parse().ok()).collect();
                let mut should = vec![empty(key), any(json!(texts))];
                should.extend((!numbers.is_empty()).then(|| any(json!(numbers))));
                json!({"should": should})
            }
        }
    }

    fn record(&self, point: &Value) -> Record {
        let id = point["id"].as_str().map_or_else(|| point["id"].to_string(), str::to_owned);
        let stored = vector(point["vector"].get(&self.using).unwrap_or(&point["vector"]));
        let payload = &point["payload"];
        if self.nested {
            Record::new(id, payload["page_content"].as_str(), payload["metadata"].clone(), stored)
        } else {
            Record::new(id, None, payload.clone(), stored)
        }
    }

    async fn call(&self, below: &[&str], body: Option<Value>) -> Result<Value> {
        let path = [&["collections", self.collection.as_str()], below].concat();
        let reply = self.server.json(&path, body.as_ref()).await.map_err(|failure| {
            let hint = match failure.detail.contains("Index required") {
                true => {
                    "; index that key, or set tenant_key or readers_key to \"\" if it is unused"
                }
                false => "",
            };
            anyhow!("{}{hint}", self.server.describe(&failure))
        })?;
        reply.get("result").cloned().context("the server does not answer as Qdrant does")
    }
}

fn choose_vector(vectors: &Value, wanted: Option<&str>) -> Result<String> {
    let names: Vec<&str> = match vectors.as_object() {
        _ if vectors["size"].is_number() => vec![""],
        named => named.into_iter().flatten().map(|(name, _)| name.as_str()).collect(),
    };
    match (wanted, &names[..]) {
        (Some(name), _) if names.contains(&name) => Ok(name.into()),
        (None, [only]) => Ok((*only).into()),
        _ => bail!("set vector to one of the collection's dense vectors: {names:?}"),
    }
}
