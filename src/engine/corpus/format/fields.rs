//! The metadata that a document gives for itself. None of it sets trust or configuration.

use anyhow::Result;
use serde_json::Value;

use crate::corpus::{
    Document,
    permission::{Doubt, Permission},
    restrictions::misplaced,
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
    Permission,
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
            _ => Permission::named(name).map(|_| Self::Permission)?,
        })
    }

    pub fn is_permission(self) -> bool {
        self == Self::Permission
    }
}

/// Records one field. A permission that is not clear is an error, so that nobody gets the document.
pub fn describe(document: &mut Document, name: &str, value: &Value) -> Result<()> {
    let slot = match Role::of(name) {
        Some(Role::Title) => &mut document.title,
        Some(Role::Owner) => &mut document.owner,
        Some(Role::Date) => &mut document.date,
        Some(Role::Url) => &mut document.url,
        Some(Role::Text | Role::Id) => return Ok(()),
        Some(Role::Permission) | None => return document.restrict_by(name, value),
    };
    if slot.is_none() {
        let text = plain(value).unwrap_or_default();
        let text = text[..text.floor_char_boundary(LONGEST_VALUE)].trim();
        *slot = (!text.is_empty()).then(|| text.into());
    }
    Ok(())
}

/// Records the permissions anywhere inside a field's value, and the other fields of `metadata`.
pub fn describe_nested(document: &mut Document, name: &str, value: &Value) -> Result<()> {
    describe(document, name, value)?;
    let is_metadata = matches!(&*name.trim().to_lowercase(), "metadata" | "meta");
    match value {
        Value::Object(fields) if is_metadata => {
            fields.iter().try_for_each(|(name, value)| describe_nested(document, name, value))
        }
        _ if Role::of(name) == Some(Role::Text) && value.is_string() => Ok(()),
        _ => restrict_within(document, value),
    }
}

fn restrict_within(document: &mut Document, value: &Value) -> Result<()> {
    match value {
        Value::Array(items) => items.iter().try_for_each(|item| restrict_within(document, item)),
        Value::Object(fields) => fields.iter().try_for_each(|(name, value)| {
            document.restrict_by(name, value)?;
            restrict_within(document, value)
        }),
        // A database export writes its metadata as text.
        Value::String(text) if text.trim_start().starts_with('{') => {
            let before = (document.tenant.clone(), document.readers.len());
            match serde_json::from_str(text) {
                Ok(inner) => restrict_within(document, &inner)?,
                Err(_) => misplaced(&text.replace(',', "\n"))
                    .into_iter()
                    .for_each(|permission| document.doubt(permission, Doubt::Misplaced)),
            }
            if before != (document.tenant.clone(), document.readers.len()) {
                document.remark = Some("permissions were taken from JSON inside a text field");
            }
            Ok(())
        }
        _ => Ok(()),
    }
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
