//! One document to a line.

use std::{borrow::Cow, fmt};

use anyhow::{Context, Result, anyhow};
use rayon::prelude::*;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;

use super::{
    draft::Draft,
    fields::{Role, describe, plain},
    with_plain_line_ends,
};
use crate::corpus::Document;

pub fn read(text: &str) -> Vec<Result<Document>> {
    // Files that were joined end to end have a byte order mark at each joint.
    let lines = text.lines().map(|line| line.trim_start_matches('\u{FEFF}').trim());
    let rows: Vec<(u32, &str)> = (1..).zip(lines).filter(|(_, row)| !row.is_empty()).collect();
    rows.par_iter()
        .map(|&(line, row)| read_row(row, line).with_context(|| format!("line {line}")))
        .collect()
}

/// An object's fields in their order, repeats included: a second `readers` must not hide the first.
struct InOrder;

impl<'de> Visitor<'de> for InOrder {
    type Value = Vec<(Cow<'de, str>, Value)>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

fn read_row(row: &str, line: u32) -> Result<Document> {
    let mut parser = serde_json::Deserializer::from_str(row);
    let fields = parser.deserialize_map(InOrder).and_then(|fields| parser.end().map(|()| fields));
    let fields = fields.map_err(|error| {
        anyhow!("not a JSON object (column {}): write one object to a line", error.column().max(1))
    })?;

    let mut document = Document::default();
    let mut open: Vec<(&str, &Value, bool)> =
        fields.iter().rev().map(|(n, v)| (&**n, v, true)).collect();
    while let Some((name, value, ours)) = open.pop() {
        if ours || Role::of(name).is_some_and(Role::is_permission) {
            describe(&mut document, name, value)?;
        }
        let ours = ours && matches!(name, "metadata" | "meta");
        open.extend(value.as_object().into_iter().flatten().map(|(n, v)| (n.as_str(), v, ours)));
    }
    let with_role = |role| fields.iter().filter(move |(name, _)| Role::of(name) == Some(role));
    let id = with_role(Role::Id).find_map(|(_, id)| plain(id));
    document.record = Some(id.unwrap_or_else(|| format!("line {line}")).into());

    let mut draft = Draft::default();
    draft.at_line(line);
    let has_text = with_role(Role::Text).next().is_some();
    for (name, value) in &fields {
        let aside = Role::of(name).is_some_and(|role| role == Role::Text || role.is_permission());
        if let Some(value) = plain(value).filter(|value| !aside && !value.is_empty()) {
            draft.push(&format!("{name}: {}\n", with_plain_line_ends(value)), None);
        }
    }
    if has_text {
        draft.start_body();
    }
    for text in with_role(Role::Text).filter_map(|(_, text)| plain(text)) {
        draft.break_lines(2);
        draft.push(&with_plain_line_ends(text), None);
    }
    let mut document = draft.finish(document);
    super::markdown::find_concealed(&mut document);
    Ok(document)
}
