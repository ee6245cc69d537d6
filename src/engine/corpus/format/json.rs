//! A JSON file: a list of documents, an object around such lists, or one document.

use anyhow::{Context, Result, anyhow};
use serde_json::{Value, value::RawValue};

use super::{
    fields::Role,
    jsonl::{Field, document_of, fields_of},
};
use crate::corpus::{Document, permission::Permission};

/// Lists further inside than this are the data of one document.
const DEEPEST_LIST: usize = 3;

pub fn read(text: &str) -> Vec<Result<Document>> {
    let mut file = File {
        text,
        breaks: text.match_indices('\n').map(|(at, _)| at).collect(),
        documents: Vec::new(),
    };
    // Several values in a row are JSON Lines under another name.
    for value in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
        match value {
            Ok(value) => file.add(value, &Document::default(), 0, false),
            Err(error) => {
                let (line, column) = (error.line(), error.column());
                file.documents.push(Err(anyhow!("not valid JSON at line {line}, column {column}")));
            }
        }
    }
    file.documents
}

struct File<'a> {
    text: &'a str,
    breaks: Vec<usize>,
    documents: Vec<Result<Document>>,
}

fn items(list: &RawValue) -> Vec<&RawValue> {
    serde_json::from_str(list.get()).unwrap_or_default()
}

fn is_object(value: &RawValue) -> bool {
    value.get().starts_with('{')
}

fn lists_objects(value: &RawValue) -> bool {
    items(value).into_iter().any(is_object)
}

impl File<'_> {
    fn line_of(&self, value: &RawValue) -> u32 {
        let offset = value.get().as_ptr().addr() - self.text.as_ptr().addr();
        self.breaks.partition_point(|&at| at < offset) as u32 + 1
    }

    /// `around` has the permissions of the objects that hold the value, and `listed` says that a list does.
    fn add(&mut self, value: &RawValue, around: &Document, depth: usize, listed: bool) {
        if let Err(error) = self.try_add(value, around, depth, listed) {
            self.documents.push(Err(error.context(format!("line {}", self.line_of(value)))));
        }
    }

    fn try_add(
        &mut self,
        value: &RawValue,
        around: &Document,
        depth: usize,
        listed: bool,
    ) -> Result<()> {
        if depth <= DEEPEST_LIST && value.get().starts_with('[') {
            items(value).into_iter().for_each(|item| self.add(item, around, depth + 1, true));
            return Ok(());
        }
        let fields: Vec<(_, &RawValue)> =
            if is_object(value) { fields_of(value.get())? } else { vec![("text".into(), value)] };
        // Only the outside of a file is a wrapper: the lists of a record belong to it.
        let has_text = fields.iter().any(|(name, value)| {
            Role::of(name) == Some(Role::Text) && value.get().starts_with('"')
        });
        let is_wrapper = !listed && !has_text && depth < DEEPEST_LIST;
        let is_map = fields.len() > 1 && fields.iter().all(|(_, value)| is_object(value));
        let holds_documents = |name: &str, value: &RawValue| {
            let is_metadata = name.starts_with("meta") || Permission::suggested_by(name).is_some();
            let inside = fields_of::<&RawValue>(value.get()).unwrap_or_default();
            let is_record =
                is_map && inside.iter().any(|(name, _)| Role::of(name) == Some(Role::Text));
            let wraps = depth == 0 && inside.iter().any(|(_, value)| lists_objects(value));
            !is_metadata && (lists_objects(value) || is_record || wraps)
        };
        let (inner, own): (Vec<_>, Vec<_>) = fields
            .into_iter()
            .partition(|(name, value)| is_wrapper && holds_documents(name, value));
        let field = |(name, value): (_, &RawValue)| {
            let parsed: Value =
                serde_json::from_str(value.get()).ok().context("it nests too deeply")?;
            Ok(Field { name, value: parsed, line: self.line_of(value) })
        };
        let own = own.into_iter().map(field).collect::<Result<Vec<_>>>()?;
        let record = format!("item {}", self.documents.len() + 1);
        let mut document = document_of(&own, Document { title: None, ..around.clone() }, record)?;
        document.title = document.title.or(around.title.clone());
        if inner.is_empty() {
            self.documents.push(Ok(document));
            return Ok(());
        }
        // The wrapper's permissions and title are those of its records.
        let Document { tenant, readers, doubts, title, .. } = document.clone();
        let around = Document { tenant, readers, doubts, title, ..Document::default() };
        inner.into_iter().for_each(|(_, value)| self.add(value, &around, depth + 1, false));
        self.documents.push(Ok(document));
        Ok(())
    }
}
