//! The permissions that a document gives itself. Where one may have been meant and is not clear,
//! nobody gets the document.

use std::sync::LazyLock;

use anyhow::{Result, bail, ensure};
use regex::Regex;
use serde_json::Value;

use super::{
    Document, limits,
    permission::{Doubt, Permission},
};
use crate::text::Text;

/// The value that says on purpose that there is no restriction.
const EVERYONE: &str = "*";

impl Document {
    /// Takes in a field that may be a permission.
    pub(crate) fn restrict_by(&mut self, name: &str, value: &Value) -> Result<()> {
        if let Some(permission) = Permission::named(name) {
            return self.restrict(permission, value);
        }
        if let Some(permission) = Permission::suggested_by(name).filter(|_| !value.is_null()) {
            self.doubt(permission, Doubt::Misnamed(name.trim().into()));
        }
        Ok(())
    }

    pub(crate) fn doubt(&mut self, permission: Permission, doubt: Doubt) {
        let is_new = |(known, like): &(Permission, Doubt)| {
            *known != permission || (*like == Doubt::Blank) != (doubt == Doubt::Blank)
        };
        if self.doubts.iter().all(is_new) {
            self.doubts.push((permission, doubt));
        }
    }

    fn restrict(&mut self, permission: Permission, value: &Value) -> Result<()> {
        let name = |value: &Value| match value {
            Value::String(name) => Ok(name.trim().to_owned()),
            Value::Number(number) => Ok(number.to_string()),
            _ if permission == Permission::Tenant => {
                bail!("`tenant` must be one name; nobody gets it until it is")
            }
            _ => bail!("`readers` must be a list of names; nobody gets it until it is"),
        };
        let written = value.as_str().map(str::trim);
        if written == Some("") {
            self.doubt(permission, Doubt::Blank);
        }
        if value.is_null() || matches!(written, Some("" | EVERYONE)) {
            return Ok(());
        }
        if permission == Permission::Tenant {
            let tenant = Text::from(name(value)?);
            ensure!(tenant.raw().len() <= limits::NAME_BYTES, "`tenant` is too long to be a name");
            ensure!(*self.tenant.get_or_insert(tenant.clone()) == tenant, "it names two tenants");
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
        ensure!(
            !names.is_empty(),
            "`readers` is an empty list: name a reader, or remove the field"
        );
        ensure!(
            names.len() <= limits::READERS
                && names.iter().all(|name| name.len() <= limits::NAME_BYTES),
            "`readers` is past the limit of {} names of {} bytes: use a group",
            limits::READERS,
            limits::NAME_BYTES
        );
        let readers: Vec<Text> = names.into_iter().map(Text::from).collect();
        ensure!(self.readers.is_empty() || self.readers == readers, "it lists readers twice");
        self.readers = readers;
        Ok(())
    }

    /// Fails for a doubt that no clear field settles. A rule for the path settles only a blank,
    /// since anything else may have been meant to narrow it.
    pub(super) fn check_doubts(&self, ruled: impl Fn(Permission) -> bool) -> Result<()> {
        for (permission, doubt) in &self.doubts {
            let name = permission.name();
            match (permission, doubt) {
                (Permission::Tenant, _) if self.tenant.is_some() => {}
                (Permission::Readers, _) if !self.readers.is_empty() => {}
                (_, Doubt::Blank) if ruled(*permission) => {}
                (_, Doubt::Blank) => {
                    bail!(
                        "`{name}` is blank, so nobody gets it: fill it in, or write \"{EVERYONE}\" for all"
                    )
                }
                (_, Doubt::Misnamed(field)) => bail!(
                    "`{field}` looks like a permission, so nobody gets it: call it `{name}`, or something unlike it"
                ),
                (_, Doubt::Misplaced) => bail!(
                    "`{name}` stands outside its metadata, so nobody gets it: move it to a field, or to front matter on the first line"
                ),
            }
        }
        Ok(())
    }
}

/// The permissions that a text sets where they have no effect: at its very top, in a comment, or
/// in front matter that is not at the front.
pub(super) fn misplaced(text: &str) -> Vec<Permission> {
    static FIELD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^(?:<!--|[-#%:{,"'*\s])*([A-Za-z][A-Za-z0-9_. -]{1,40}?)["'*]*\s*[:=]|^<meta\s+name=["']?([A-Za-z0-9_.-]+)"#)
            .expect("a valid pattern")
    });
    // Until the first prose, and again after each line that could open a block of metadata.
    let (mut among_fields, mut in_comment, mut in_code) = (true, false, false);
    let (mut fenced, mut titled, mut found) = (false, false, Vec::new());
    for line in text.lines().map(|line| line.trim_matches([' ', '\t', '\u{FEFF}', '\u{200B}'])) {
        in_code ^= line.starts_with("```") || line.starts_with("~~~");
        if in_code || line.is_empty() {
            continue;
        }
        in_comment |= line.starts_with("<!--");
        let is_fence = line.chars().all(|c| matches!(c, '-' | '+' | '—' | '–' | ';' | '{' | '='));
        if is_fence {
            (among_fields, fenced) = (true, true);
        } else if among_fields || in_comment {
            let field = FIELD.captures(line).and_then(|field| field.get(1).or(field.get(2)));
            let name = field.map(|name| name.as_str());
            // A lease that opens with "Tenant:" names a party.
            let is_key = |name: &&str| {
                name.starts_with(char::is_lowercase) || in_comment || (fenced && !titled)
            };
            found.extend(name.filter(is_key).and_then(Permission::suggested_by));
            let is_prose = name.is_none() && !in_comment;
            titled |= is_prose;
            among_fields &= !is_prose || line.starts_with(['#', '-', '<']);
        }
        in_comment &= !line.contains("-->");
    }
    found
}
