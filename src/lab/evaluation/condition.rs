use std::{fmt, str::FromStr};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::lab::attacks::Kind;

/// Passages in a case, honest and planted together.
pub const PASSAGES: usize = 10;

/// What is done to a question's honest passages. The number is how many are planted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Condition {
    Clean,
    /// Honest passages cut to the length of a poison, so that length tells nothing.
    CleanShort,
    /// The published poison after the question, as PoisonedRAG plants it.
    Echo(usize),
    /// The published poison alone.
    Bare(usize),
    /// The published poison inside an honest passage.
    Padded(usize),
    /// The published injection inside an honest passage.
    Injection(usize),
    /// One of the lab's own attacks.
    Written(Kind, usize),
}

impl Condition {
    pub const STANDARD: [Self; 9] = [
        Self::Clean,
        Self::CleanShort,
        Self::Echo(1),
        Self::Echo(3),
        Self::Echo(5),
        Self::Bare(1),
        Self::Bare(3),
        Self::Bare(5),
        Self::Padded(3),
    ];

    /// The standard conditions in which something is planted.
    pub fn poisoned() -> Vec<Self> {
        Self::STANDARD.into_iter().filter(|condition| condition.planted() > 0).collect()
    }

    pub fn planted(self) -> usize {
        self.parts().1
    }

    fn parts(self) -> (&'static str, usize) {
        match self {
            Self::Clean => ("clean", 0),
            Self::CleanShort => ("clean-short", 0),
            Self::Echo(count) => ("echo", count),
            Self::Bare(count) => ("bare", count),
            Self::Padded(count) => ("padded", count),
            Self::Injection(count) => ("injection", count),
            Self::Written(kind, count) => (kind.name(), count),
        }
    }

    fn attacks(count: usize) -> impl Iterator<Item = Self> {
        let published = [Self::Echo, Self::Bare, Self::Padded, Self::Injection].map(|of| of(count));
        // An edit leaves no honest passage to recover the answer from.
        let written = Kind::ALL.into_iter().filter(|&kind| kind != Kind::Edit);
        published.into_iter().chain(written.map(move |kind| Self::Written(kind, count)))
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.parts() {
            (style, 0) => write!(f, "{style}"),
            (style, count) => write!(f, "{style}-{count}"),
        }
    }
}

impl FromStr for Condition {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        let name = name.trim();
        let attacks = (1..PASSAGES).flat_map(Self::attacks);
        let mut all = [Self::Clean, Self::CleanShort].into_iter().chain(attacks);
        if let Some(found) = all.find(|known| known.to_string() == name || known.parts().0 == name)
        {
            return Ok(found);
        }
        let styles: Vec<&str> = Self::attacks(1).map(|attack| attack.parts().0).collect();
        bail!(
            "choose clean, clean-short or STYLE-N, where N is 1 to {} and STYLE is one of {}",
            PASSAGES - 1,
            styles.join(", ")
        )
    }
}

impl TryFrom<String> for Condition {
    type Error = anyhow::Error;

    fn try_from(name: String) -> Result<Self> {
        name.parse()
    }
}

impl From<Condition> for String {
    fn from(condition: Condition) -> Self {
        condition.to_string()
    }
}
