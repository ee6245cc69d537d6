//! The fields that restrict a document, under whatever name.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

const LONGEST_NAME: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Permission {
    Tenant,
    Readers,
}

/// A sign that a document was meant for fewer people than it says.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Doubt {
    Blank,
    /// With the field's name.
    Misnamed(String),
    Misplaced,
}

/// Blind to case, punctuation and what a flattened export puts before a name.
fn plain(name: &str) -> Option<String> {
    let name = name.rsplit(['.', '/']).next().filter(|name| name.len() <= LONGEST_NAME)?;
    Some(name.nfkc().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect())
}

impl Permission {
    pub fn named(name: &str) -> Option<Self> {
        match &*plain(name)? {
            "tenant" | "tenantid" => Some(Self::Tenant),
            "readers" => Some(Self::Readers),
            _ => None,
        }
    }

    /// Also by a slip of the pen, or by a name that other systems use.
    pub fn suggested_by(name: &str) -> Option<Self> {
        static OTHERS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(
                "(?x)^(x|data|meta|metadata|doc|document|owner|allowed)?(?:
                  (?<tenant> tenants?(ids?|names?|key|slug|code|uuid)? )
                | readers?(ids?|list|groups?)?
                | (allowed|permitted|authori[sz]ed)(users?|readers?|groups?|roles?|principals?)(ids?)?
                | acl | accesscontrol(list)? | readaccess | readableby | visibleto | restrictedto
                )$",
            )
            .expect("a valid pattern")
        });
        let name = plain(name)?;
        if let Some(found) = OTHERS.captures(&name) {
            return Some(found.name("tenant").map_or(Self::Readers, |_| Self::Tenant));
        }
        let is_slip = |right: &str| {
            name.len().abs_diff(right.len()) <= 1 && strsim::osa_distance(&name, right) <= 1
        };
        match &*name {
            "headers" | "leaders" | "renders" | "reapers" => None,
            _ if ["tenant", "tenants", "tenantid"].into_iter().any(is_slip) => Some(Self::Tenant),
            _ => is_slip("readers").then_some(Self::Readers),
        }
    }

    pub fn name(self) -> &'static str {
        if self == Self::Tenant { "tenant" } else { "readers" }
    }
}
