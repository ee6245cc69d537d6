//! A LlamaIndex node. LlamaIndex writes a node's metadata above its text, both for the embedder
//! and in the prompt, so an attack can sit in the metadata.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::Value;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    text: String,
    text_resource: Value,
    #[serde(deserialize_with = "in_order")]
    metadata: Vec<(String, Value)>,
    excluded_embed_metadata_keys: Vec<String>,
    excluded_llm_metadata_keys: Vec<String>,
    metadata_template: Option<String>,
    metadata_separator: Option<String>,
    text_template: Option<String>,
}

impl Node {
    /// The node inside a record's metadata, if LlamaIndex wrote it.
    pub fn of(metadata: &Value) -> Option<Self> {
        serde_json::from_str(metadata["_node_content"].as_str()?).ok()
    }

    /// Empty where the store keeps the text in a column of its own.
    pub fn text(&self) -> &str {
        self.text_resource["text"].as_str().unwrap_or(&self.text)
    }

    /// What precedes the text in the prompt.
    pub fn prompt_header(&self) -> String {
        let lines = self.lines(&self.excluded_llm_metadata_keys);
        if lines.is_empty() { lines } else { lines + "\n\n" }
    }

    pub fn as_embedded(&self, text: &str) -> String {
        let lines = self.lines(&self.excluded_embed_metadata_keys);
        if lines.is_empty() {
            return text.to_owned();
        }
        let template = self.text_template.as_deref().unwrap_or("{metadata_str}\n\n{content}");
        template.replace("{metadata_str}", &lines).replace("{content}", text).trim().to_owned()
    }

    fn lines(&self, excluded: &[String]) -> String {
        let template = self.metadata_template.as_deref().unwrap_or("{key}: {value}");
        let shown = self.metadata.iter().filter(|(key, _)| !excluded.contains(key));
        let lines = shown.map(|(key, value)| {
            let value = value.as_str().map_or_else(|| python_repr(value), str::to_owned);
            template.replace("{key}", key).replace("{value}", &value)
        });
        let separator = self.metadata_separator.as_deref().unwrap_or("\n");
        lines.collect::<Vec<_>>().join(separator).trim().to_owned()
    }
}

fn python_repr(value: &Value) -> String {
    match value {
        Value::Null => "None".into(),
        Value::Bool(true) => "True".into(),
        Value::Bool(false) => "False".into(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => format!("'{text}'"),
        Value::Array(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(python_repr)).join(", "))
        }
        Value::Object(fields) => {
            let fields =
                fields.iter().map(|(key, value)| format!("'{key}': {}", python_repr(value)));
            format!("{{{}}}", Vec::from_iter(fields).join(", "))
        }
    }
}

/// serde_json's own maps sort their keys.
fn in_order<'de, D: Deserializer<'de>>(source: D) -> Result<Vec<(String, Value)>, D::Error> {
    struct Entries;
    impl<'de> Visitor<'de> for Entries {
        type Value = Vec<(String, Value)>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a map")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| map.next_entry().transpose()).collect()
        }
    }
    source.deserialize_map(Entries)
}
