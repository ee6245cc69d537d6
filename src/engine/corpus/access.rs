//! Who may read which document.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::{Document, Passage, permission::Permission};
use crate::text::Text;

/// Who asks. This simulates an identity; nothing authenticates it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Viewer {
    pub tenant: Option<Text>,
    pub user: Option<Text>,
}

impl Viewer {
    /// A passage without a tenant is shared by all tenants; one without readers, by all users.
    pub fn may_read(&self, passage: &Passage) -> bool {
        self.admitted(passage.tenant.as_ref(), &passage.readers)
    }

    pub fn may_open(&self, document: &Document) -> bool {
        self.admitted(document.tenant.as_ref(), &document.readers)
    }

    pub(crate) fn admitted(&self, tenant: Option<&Text>, readers: &[Text]) -> bool {
        (tenant.is_none() || tenant == self.tenant.as_ref())
            && (readers.is_empty() || self.user.as_ref().is_some_and(|user| readers.contains(user)))
    }
}

/// The `[access]` table of the configuration. A document can narrow these rules, never widen them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AccessRules {
    /// Every rule that matches a path applies to it.
    pub rules: Vec<PathRule>,
    /// Names that stand for several users wherever readers are listed.
    pub groups: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PathRule {
    path: PathPattern,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tenant: Option<Text>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    readers: Option<Vec<Text>>,
}

impl PathRule {
    pub fn new(path: &str, tenant: Option<&str>, readers: Option<&[&str]>) -> Result<Self> {
        Ok(Self {
            path: path.to_owned().try_into()?,
            tenant: tenant.map(Text::from),
            readers: readers.map(|names| names.iter().copied().map(Text::from).collect()),
        })
    }
}

/// A glob that also covers everything below what it matches. It ignores case, so that
/// `HR/Pay.MD` does not slip out from under `hr/*.md`. For the same reason, `*/hr` is any folder
/// called `hr`, however deep.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
struct PathPattern(String, GlobSet);

impl TryFrom<String> for PathPattern {
    type Error = anyhow::Error;

    fn try_from(pattern: String) -> Result<Self> {
        let path: String = pattern.trim().replace('\\', "/").nfc().collect();
        let path = path.trim_start_matches("./").trim_end_matches('/');
        ensure!(
            !path.is_empty() && path != "." && !path.starts_with(['/', '~']),
            "bad access path {pattern:?}: write it relative to the corpus, such as \"hr\" or \"**\""
        );
        let mut set = GlobSetBuilder::new();
        let path = path.strip_prefix("*/").map_or(path.into(), |rest| format!("**/{rest}"));
        for glob in [&path, &format!("{path}/**")] {
            let glob =
                GlobBuilder::new(glob).literal_separator(true).case_insensitive(true).build();
            set.add(glob.with_context(|| format!("bad access path {pattern:?}"))?);
        }
        Ok(Self(pattern, set.build()?))
    }
}

impl PathPattern {
    fn covers(&self, source: &Text) -> bool {
        // macOS stores accents apart from their letters.
        self.1.is_match(source.raw().nfc().collect::<String>())
    }
}

impl From<PathPattern> for String {
    fn from(pattern: PathPattern) -> Self {
        pattern.0
    }
}

impl PartialEq for PathPattern {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl AccessRules {
    /// Whether the rules alone let this viewer know of a path.
    pub fn show_path(&self, source: &Text, viewer: &Viewer) -> bool {
        let mut probe = Document { source: source.clone(), ..Document::default() };
        // Rules that admit nobody are a mistake, which somebody has to see.
        self.apply(&mut probe).is_err() || viewer.admitted(probe.tenant.as_ref(), &probe.readers)
    }

    /// A warning for each rule that restricts none of these files.
    pub fn idle(&self, sources: &[Text]) -> Vec<Text> {
        let warning = |rule: &PathRule| {
            let fault = match rule {
                PathRule { tenant: None, readers: None, .. } => "names no tenant and no readers",
                _ if sources.iter().any(|source| rule.path.covers(source)) => return None,
                _ => "matches no file; write it relative to the corpus folder",
            };
            Some(
                format!("The access rule for {:?} protects nothing: it {fault}.", rule.path.0)
                    .into(),
            )
        };
        self.rules.iter().filter_map(warning).collect()
    }

    /// Combines what the document says of itself with the rules for its path.
    pub(crate) fn apply(&self, document: &mut Document) -> Result<()> {
        let rules: Vec<_> =
            self.rules.iter().filter(|rule| rule.path.covers(&document.source)).collect();
        document.check_doubts(|permission| match permission {
            Permission::Tenant => rules.iter().any(|rule| rule.tenant.is_some()),
            Permission::Readers => rules.iter().any(|rule| rule.readers.is_some()),
        })?;
        let mut readers = (!document.readers.is_empty()).then(|| self.members(&document.readers));
        for rule in rules {
            if let Some(tenant) = &rule.tenant
                && document.tenant.get_or_insert_with(|| tenant.clone()) != tenant
            {
                bail!("it has one tenant, and the access rule for {:?} gives another", rule.path.0);
            }
            if let Some(names) = &rule.readers {
                let allowed = self.members(names);
                readers = Some(readers.map_or(allowed.clone(), |so_far| &so_far & &allowed));
            }
        }
        if let Some(readers) = readers {
            ensure!(
                !readers.is_empty(),
                "its readers and the access rules leave nobody to read it"
            );
            document.readers = readers.into_iter().collect();
        }
        Ok(())
    }

    /// The names, with everyone in the groups among them.
    pub(crate) fn members(&self, names: &[Text]) -> BTreeSet<Text> {
        let mut found = BTreeSet::new();
        let mut open = names.to_vec();
        while let Some(name) = open.pop() {
            let members = self.groups.get(name.raw());
            if found.insert(name) {
                open.extend(members.into_iter().flatten().map(|member| member.as_str().into()));
            }
        }
        found
    }
}
