//! The YAML or TOML block at the top of a text file.

use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;
use serde_json::Value;
use yaml_rust2::{Event, parser::Parser, scanner::TScalarStyle};

use super::fields::{Role, describe_nested};
use crate::corpus::{Document, limits, permission::Permission};

type Fields = Vec<(String, Value)>;

/// The metadata, with the offset at which the body begins.
pub fn read(text: &str) -> Result<Document> {
    static PERMISSION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?im)(^|[{,])[ \t]*["']?(tenant([-_ ]?id)?|readers)["']?[ \t]*[:=]"#)
            .expect("a valid pattern")
    });
    let mut document = Document::default();
    let mut lines = text.trim_start().split_inclusive('\n');
    let Some(opening) = lines.next().filter(|line| matches!(line.trim(), "---" | "+++")) else {
        return Ok(document);
    };
    let start = text.len() - text.trim_start().len() + opening.len();
    let closes = |line: &&str| [opening.trim(), "..."].contains(&line.trim_end());
    let end = start + lines.take_while(|line| !closes(line)).map(str::len).sum::<usize>();
    let block = &text[start..end];
    let parse = || {
        let closing = text[end..].split_inclusive('\n').next().context("it is never closed")?;
        let most = limits::FRONT_MATTER_BYTES;
        ensure!(block.len() <= most, "it is larger than the limit of {} kB", most >> 10);
        let fields = if opening.starts_with('+') { toml(block)? } else { yaml(block)? };
        let understood =
            fields.iter().any(|(name, _)| Role::of(name).is_some_and(Role::is_permission));
        ensure!(understood || !PERMISSION.is_match(block), "write each field as `name: value`");
        Ok((fields, end + closing.len()))
    };
    match parse() {
        Ok((fields, body)) => {
            fields
                .iter()
                .try_for_each(|(name, value)| describe_nested(&mut document, name, value))?;
            document.layout.body = body;
        }
        Err(error) if PERMISSION.is_match(block) => {
            bail!(
                "its front matter sets permissions but cannot be read, so nobody gets it: {error}"
            )
        }
        // Text between two horizontal rules, or a slip that harms nothing: it stays in the body.
        Err(_) => {}
    }
    Ok(document)
}

fn toml(block: &str) -> Result<Fields> {
    let table = block.parse::<toml::Table>().ok().context("it is not valid TOML")?;
    let mut fields = Fields::new();
    let mut open = vec![table];
    while let Some(table) = open.pop() {
        for (name, value) in table {
            match value {
                toml::Value::Table(inner)
                    if Role::of(&name).is_none() && Permission::suggested_by(&name).is_none() =>
                {
                    open.push(inner)
                }
                toml::Value::Datetime(date) => fields.push((name, date.to_string().into())),
                value => fields.push((name, serde_json::to_value(value)?)),
            }
        }
    }
    Ok(fields)
}

/// Reads events, not a tree: aliases are never expanded, and `007` stays `007`.
fn yaml(block: &str) -> Result<Fields> {
    enum Open {
        List(Vec<Value>),
        /// With the key that awaits its value.
        Map(Option<String>),
    }
    let mut parser = Parser::new_from_str(block);
    let (mut fields, mut open) = (Fields::new(), Vec::new());
    loop {
        let (event, _) = match parser.next_token() {
            Ok(event) => event,
            Err(error) => bail!("line {} is not valid YAML", error.marker().line() + 1),
        };
        let value = match event {
            Event::StreamEnd => break,
            Event::MappingStart(..) | Event::SequenceStart(..) => {
                ensure!(open.len() < 32, "it nests too deeply");
                let list = matches!(event, Event::SequenceStart(..));
                open.push(if list { Open::List(Vec::new()) } else { Open::Map(None) });
                continue;
            }
            Event::Scalar(text, TScalarStyle::Plain, ..) if matches!(&*text, "~" | "null") => {
                Value::Null
            }
            Event::Scalar(text, ..) => Value::String(text),
            Event::Alias(_) => Value::Object(Default::default()),
            Event::SequenceEnd | Event::MappingEnd => match open.pop() {
                Some(Open::List(items)) => Value::Array(items),
                _ => Value::Object(Default::default()),
            },
            _ => continue,
        };
        let outermost = open.len() == 1;
        match open.last_mut() {
            Some(Open::List(items)) => items.push(value),
            Some(Open::Map(key)) => match key.take() {
                None => *key = Some(value.as_str().unwrap_or_default().to_owned()),
                Some(name) if outermost || Permission::suggested_by(&name).is_some() => {
                    fields.push((name, value));
                }
                Some(_) => {}
            },
            None => {}
        }
    }
    ensure!(!fields.is_empty(), "write each field as `name: value`");
    Ok(fields)
}
