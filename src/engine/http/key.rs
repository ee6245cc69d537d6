use std::{env, fmt, str::FromStr};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

/// The name of an environment variable that holds a key. The key itself is read for each
/// request and never stored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct KeyVariable(String);

impl KeyVariable {
    pub(crate) fn read(&self) -> Option<String> {
        env::var(&self.0).ok().map(|key| key.trim().to_owned()).filter(|key| !key.is_empty())
    }

    pub fn is_set(&self) -> bool {
        self.read().is_some()
    }

    /// The text without the key, for servers that repeat what they were sent.
    pub(crate) fn scrub(&self, text: &str) -> String {
        // Local servers are given stand-ins such as "ollama" or "none", which are also words.
        let is_word =
            |key: &str| key.len() < 4 || (key.len() < 12 && key.chars().all(char::is_alphabetic));
        match self.read().filter(|key| !is_word(key)) {
            Some(key) => text.replace(&key, &format!("[{self}]")),
            None => text.to_owned(),
        }
    }
}

impl FromStr for KeyVariable {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> Result<Self> {
        ensure!(
            !name.is_empty() && name.bytes().all(|b| matches!(b, b'A'..=b'Z' | b'0'..=b'9' | b'_')),
            "expected the name of an environment variable, in capitals, not the secret itself"
        );
        Ok(Self(name.to_owned()))
    }
}

impl TryFrom<String> for KeyVariable {
    type Error = anyhow::Error;

    fn try_from(name: String) -> Result<Self> {
        name.parse()
    }
}

impl fmt::Display for KeyVariable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
