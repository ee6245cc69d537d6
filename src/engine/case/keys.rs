//! The user's signing key, and the other people's keys that they accept.

use std::{fmt, fs, io::ErrorKind, path::PathBuf, str::FromStr};

use anyhow::{Context, Result, anyhow, ensure};
use ed25519_dalek::{Signer, SigningKey, VerifyingKey};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::stored::write_file;
use crate::{storage::Dirs, text::Text};

/// The first 160 bits of a public key's SHA-256.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fingerprint([u8; 20]);

impl Fingerprint {
    fn of(key: &VerifyingKey) -> Self {
        let hash = Sha256::digest(key.as_bytes());
        Self(std::array::from_fn(|index| hash[index]))
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.chunks(4).map(hex::encode).collect::<Vec<_>>().join("-"))
    }
}

impl FromStr for Fingerprint {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let bytes = unhex(&text.replace(['-', ':', ' '], ""));
        bytes.map(Self).context("a fingerprint is 40 hex digits, as `verirag keys` prints it")
    }
}

fn unhex<const N: usize>(text: &str) -> Option<[u8; N]> {
    hex::decode(text.trim()).ok()?.try_into().ok()
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Signature {
    /// The public key and the signature, in hex.
    ed25519_key: String,
    value: String,
}

impl Signature {
    /// Who signed this digest, if anyone did.
    pub fn signer(&self, digest: &[u8]) -> Option<Fingerprint> {
        let key = VerifyingKey::from_bytes(&unhex(&self.ed25519_key)?).ok()?;
        let signature = ed25519_dalek::Signature::from_bytes(&unhex(&self.value)?);
        key.verify_strict(digest, &signature).ok().map(|()| Fingerprint::of(&key))
    }
}

#[derive(Clone, Debug)]
pub struct Keys {
    folder: PathBuf,
}

impl Keys {
    pub fn new(dirs: &Dirs) -> Self {
        Self { folder: dirs.data.join("keys") }
    }

    pub fn path(&self) -> PathBuf {
        self.folder.join("signing.key")
    }

    fn existing(&self) -> Result<Option<SigningKey>> {
        let path = self.path();
        match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            bytes => {
                let bytes = bytes.with_context(|| format!("cannot read {}", path.display()))?;
                let seed = unhex(&String::from_utf8_lossy(&bytes)).with_context(|| {
                    format!(
                        "{} is damaged; restore it, or move it away to get a new key",
                        path.display()
                    )
                })?;
                Ok(Some(SigningKey::from_bytes(&seed)))
            }
        }
    }

    /// The key is made when it is first needed. If two processes race, both use the winner's.
    fn signing_key(&self) -> Result<SigningKey> {
        if let Some(key) = self.existing()? {
            return Ok(key);
        }
        let mut seed = [0; 32];
        getrandom::fill(&mut seed)
            .map_err(|error| anyhow!("cannot make a signing key: {error}"))?;
        match write_file(&self.path(), &(hex::encode(seed) + "\n"), false) {
            Ok(()) => Ok(SigningKey::from_bytes(&seed)),
            Err(error) => self.existing()?.ok_or(error),
        }
    }

    pub fn fingerprint(&self) -> Result<Fingerprint> {
        Ok(Fingerprint::of(&self.signing_key()?.verifying_key()))
    }

    pub(super) fn sign(&self, digest: &[u8]) -> Result<Signature> {
        let key = self.signing_key()?;
        Ok(Signature {
            ed25519_key: hex::encode(key.verifying_key().as_bytes()),
            value: hex::encode(key.sign(digest).to_bytes()),
        })
    }

    /// One file for each key, so that two processes cannot lose each other's changes.
    fn accepted_path(&self, fingerprint: Fingerprint) -> PathBuf {
        self.folder.join("accepted").join(fingerprint.to_string())
    }

    pub fn accept(&self, fingerprint: Fingerprint, name: &str) -> Result<()> {
        write_file(&self.accepted_path(fingerprint), name, true)
    }

    pub fn revoke(&self, fingerprint: Fingerprint) -> Result<()> {
        let path = self.accepted_path(fingerprint);
        ensure!(
            path.exists(),
            "{fingerprint} is not accepted; `verirag keys` lists those that are"
        );
        fs::remove_file(&path).with_context(|| format!("cannot delete {}", path.display()))
    }

    /// Each accepted key with the name that it was given.
    pub fn accepted(&self) -> Vec<(Fingerprint, Text)> {
        let files = fs::read_dir(self.folder.join("accepted")).into_iter().flatten().flatten();
        let read = |file: fs::DirEntry| {
            let fingerprint = file.file_name().to_str()?.parse().ok()?;
            Some((fingerprint, fs::read_to_string(file.path()).ok()?.into()))
        };
        let mut accepted: Vec<_> = files.filter_map(read).collect();
        accepted.sort();
        accepted
    }

    /// Whose key this is, if it is the user's own or an accepted one.
    pub(super) fn owner(&self, fingerprint: Fingerprint) -> Result<Option<String>> {
        if self.existing()?.is_some_and(|key| Fingerprint::of(&key.verifying_key()) == fingerprint)
        {
            return Ok(Some("your own key".into()));
        }
        let accepted = self.accepted().into_iter().find(|(known, _)| *known == fingerprint);
        Ok(accepted.map(|(_, name)| format!("accepted as {}", name.line())))
    }
}
