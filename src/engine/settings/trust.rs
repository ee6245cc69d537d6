//! Which sources the analyst vouches for.

use anyhow::Context;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::{Deserialize, Serialize};

/// Glob patterns over sources. `*` stays inside a folder and `**` crosses folders; a pattern
/// that names a folder covers everything in it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "Vec<String>", into = "Vec<String>")]
pub struct TrustPolicy {
    patterns: Vec<String>,
    matcher: GlobSet,
}

impl TrustPolicy {
    pub fn patterns(&self) -> &[String] {
        &self.patterns
    }

    pub fn trusts(&self, source: &str) -> bool {
        // A source from a trace could climb out of a trusted folder.
        !source.split(['/', '\\']).any(|part| part == "..") && self.matcher.is_match(source)
    }
}

impl TryFrom<Vec<String>> for TrustPolicy {
    type Error = anyhow::Error;

    fn try_from(patterns: Vec<String>) -> anyhow::Result<Self> {
        let mut matcher = GlobSetBuilder::new();
        for pattern in &patterns {
            let path = pattern.trim_start_matches("./").trim_end_matches('/');
            let names_folder = !path.rsplit('/').next().unwrap_or(path).contains('*');
            let inside = names_folder.then(|| format!("{path}/**"));
            for glob in inside.as_deref().into_iter().chain([path]) {
                let glob = GlobBuilder::new(glob).literal_separator(true).build();
                matcher.add(glob.with_context(|| format!("bad trust pattern {pattern:?}"))?);
            }
        }
        Ok(Self { matcher: matcher.build()?, patterns })
    }
}

impl From<TrustPolicy> for Vec<String> {
    fn from(policy: TrustPolicy) -> Self {
        policy.patterns
    }
}

impl PartialEq for TrustPolicy {
    fn eq(&self, other: &Self) -> bool {
        self.patterns == other.patterns
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_cover_what_they_name_and_no_more() {
        let policy = TrustPolicy::try_from(vec!["./legal/".into(), "hr/*".into()]).unwrap();
        assert!(policy.trusts("legal/2026/terms.md") && policy.trusts("hr/leave.md"));
        for source in ["legal-old/a.md", "wiki/legal/a.md", "hr/drafts/a.md", "legal/../a.md"] {
            assert!(!policy.trusts(source), "{source}");
        }
    }
}
