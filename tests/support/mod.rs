//! Runs the real binary in a scratch home.
#![allow(dead_code)] // Each test program uses its own part of this.

mod git;
pub mod pty;

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Output},
};

pub const BINARY: &str = env!("CARGO_BIN_EXE_verirag");

/// A scratch folder that is both the working directory and `VERIRAG_HOME`'s parent. Only the
/// downloaded models are shared with the user's own installation.
pub struct Sandbox(tempfile::TempDir);

pub struct Run {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// For one that is never dropped: it lies in cargo's own folder.
    pub fn lasting() -> Self {
        Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap())
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn home(&self) -> PathBuf {
        self.root().join("home")
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.root().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command.args(args).current_dir(self.root()).env("VERIRAG_HOME", self.home());
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        self.command(args).output().unwrap().into()
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        Self {
            status: output.status.code().expect("killed by a signal"),
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Run {
    /// Each line of standard output as JSON.
    pub fn rows(&self) -> Vec<serde_json::Value> {
        let parse = |line| serde_json::from_str(line).unwrap_or_else(|e| panic!("{e}: {line}"));
        self.out.lines().map(parse).collect()
    }

    /// The only line of standard output as JSON.
    pub fn json(&self) -> serde_json::Value {
        let mut rows = self.rows();
        assert_eq!(rows.len(), 1, "{}", self.err);
        rows.remove(0)
    }
}
