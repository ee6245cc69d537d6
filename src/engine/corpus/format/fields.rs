//! The metadata that a document gives for itself. None of it sets trust or configuration.

use anyhow::{Result, bail, ensure};
use serde_json::Value;

use crate::{
    corpus::{Document, limits},
    text::Text,
};

/// Every passage of a document repeats its fields.
const LONGEST_VALUE: usize = 2048;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Text,
    Id,
    Title,
    Owner,
    Date,
    Url,
    Tenant,
    Readers,
}

impl Role {
    pub fn of(name: &str) -> Option<Self> {
        Some(match name.trim().to_lowercase().replace(['_', '-', ' '], "").as_str() {
            "text" | "content" | "contents" | "body" | "pagecontent" => Self::Text,
            "id" | "docid" => Self::Id,
            "title" => Self::Title,
            "owner" | "author" => Self::Owner,
            "date" | "updated" | "modified" | "lastupdated" => Self::Date,
            "url" => Self::Url,
            "tenant" | "tenantid" => Self::Tenant,
            "readers" => Self::Readers,
            _ => return None,
        })
    }

    pub fn is_permission(self) -> bool {
        matches!(self, Self::Tenant | Self::Readers)
    }
}

/// Records one field. A permission that is not clear is an error, so that nobody gets the document.
pub fn describe(document: &mut Document, name: &str, value: &Value) -> Result<()> {
    let slot = match Role::of(name) {
        Some(Role::Title) => &mut document.title,
        Some(Role::Owner) => &mut document.owner,
        Some(Role::Date) => &mut document.date,
        Some(Role::Url) => &mut document.url,
        Some(role) if role.is_permission() => return restrict(document, role, value),
        _ => return Ok(()),
    };
    if slot.is_none() {
        let text = plain(value).unwrap_or_default();
        let text = text[..text.floor_char_boundary(LONGEST_VALUE)].trim();
        *slot = (!text.is_empty()).then(|| text.into());
    }
    Ok(())
}

fn restrict(document: &mut Document, role: Role, value: &Value) -> Result<()> {
    let name = |value: &Value| match value {
        Value::String(name) => Ok(name.trim().to_owned()),
        Value::Number(number) => Ok(number.to_string()),
        _ if role == Role::Tenant => bail!("`tenant` must be one name; nobody gets it until it is"),
        _ => bail!("`readers` must be a list of names; nobody gets it until it is"),
    };
    if value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty()) {
        return Ok(());
    }
    if role == Role::Tenant {
        let tenant = Text::from(name(value)?);
        ensure!(tenant.raw().len() <= limits::NAME_BYTES, "`tenant` is too long to be a name");
        ensure!(*document.tenant.get_or_insert(tenant.clone()) == tenant, "it names two tenants");
        return Ok(());
    }
    let mut names = match value {
        Value::Array(names) => names.iter().map(name).collect::<Result<Vec<_>>>()?,
        // A spreadsheet cell holds a list as text, perhaps as a program printed it.
        _ => name(value)?
            .split([',', ';', '|'])
            .map(|name| name.trim_matches([' ', '[', ']', '"', '\'']).to_owned())
            .collect(),
    };
    names.retain(|name| !name.is_empty());
    names.sort();
    ensure!(!names.is_empty(), "`readers` is an empty list: name a reader, or remove the field");
    ensure!(
        names.len() <= limits::READERS && names.iter().all(|name| name.len() <= limits::NAME_BYTES),
        "`readers` is past the limit of {} names of {} bytes: use a group",
        limits::READERS,
        limits::NAME_BYTES
    );
    let readers: Vec<Text> = names.into_iter().map(Text::from).collect();
    ensure!(document.readers.is_empty() || document.readers == readers, "it lists readers twice");
    document.readers = readers;
    Ok(())
}

/// A value as a person would write it.
pub fn plain(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        Value::Array(items) => Some(items.iter().filter_map(plain).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) => {
            let field = |(name, value)| Some(format!("{name}: {}", plain(value)?));
            Some(fields.iter().filter_map(field).collect::<Vec<_>>().join(", "))
        }
        other => Some(other.to_string()),
    }
}
