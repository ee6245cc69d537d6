//! A stored chunk, and the passage that it amounts to.

use anyhow::Result;
use serde_json::Value;

use super::{StoreConfig, node::Node};
use crate::{
    corpus::{
        AccessRules, Document, Passage,
        fields::{describe, plain},
        permission::{Doubt, Permission},
    },
    text::Text,
};

const SOURCE_KEYS: [&str; 6] = ["source", "file_path", "file_name", "url", "URL", "ref_doc_id"];

pub struct Record {
    pub id: String,
    pub vector: Option<Vec<f32>>,
    text: String,
    metadata: Value,
    node: Option<Node>,
}

impl Record {
    /// Without `text`, it is taken from the LlamaIndex node in the metadata.
    pub fn new(id: String, text: Option<&str>, metadata: Value, vector: Option<Vec<f32>>) -> Self {
        let node = Node::of(&metadata);
        let text = text.or(node.as_ref().map(Node::text)).unwrap_or_default().to_owned();
        Self { id, vector, text, metadata, node }
    }

    pub fn has(&self, key: &str) -> bool {
        !self.metadata[key].is_null()
    }

    /// The text that production gave its embedder.
    pub fn as_embedded(&self) -> String {
        self.node.as_ref().map_or_else(|| self.text.clone(), |node| node.as_embedded(&self.text))
    }

    /// Fails if it is unclear who may read it. No metadata sets trust.
    pub fn passage(&self, config: &StoreConfig, rules: &AccessRules) -> Result<Passage> {
        let field = |key: &str| plain(&self.metadata[key]).filter(|v| !v.is_empty() && v != "None");
        let source = SOURCE_KEYS.into_iter().find_map(field).unwrap_or(self.id.clone());
        let mut document = Document { source: source.into(), ..Document::default() };
        let own_keys = [&config.tenant_key, &config.readers_key];
        for (key, value) in self.metadata.as_object().into_iter().flatten() {
            let own_key = |it| if it == Permission::Tenant { own_keys[0] } else { own_keys[1] };
            match Permission::suggested_by(key) {
                _ if own_keys.contains(&key) || value.is_null() => {}
                // An empty key says that the store has no such permission.
                Some(it) if own_key(it).is_empty() => {}
                Some(it) => document.doubt(it, Doubt::Misnamed(key.clone())),
                None => describe(&mut document, key, value)?,
            }
        }
        describe(&mut document, "tenant", &self.metadata[&config.tenant_key])?;
        describe(&mut document, "readers", &self.metadata[&config.readers_key])?;
        rules.apply(&mut document)?;
        let header = self.node.as_ref().map(Node::prompt_header).unwrap_or_default();
        let number = |key: &str| field(key)?.parse::<u32>().ok();
        Ok(Passage {
            title: document.title,
            owner: document.owner,
            date: document.date,
            url: document.url,
            tenant: document.tenant,
            readers: document.readers,
            section: field("section").map(Text::from),
            // LangChain's PDF loaders count `page` from 0.
            page: (number("page_label").or(number("page_number")))
                .or(number("page").map(|page| page.saturating_add(1))),
            ..Passage::new(self.id.as_str(), document.source, header + &self.text)
        })
    }
}
