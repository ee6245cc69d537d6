//! Runs any call to its outcome: from the cache, on a local model, or on a server.

use std::sync::{Arc, mpsc};

use anyhow::{Result, bail, ensure};
use tokio::sync::watch;

use super::{
    Call, Local, Outcome, Priority, Progress, Reply, ReplyCache, lexical, workers::Workers,
};
use crate::storage::Dirs;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Download no model.
    pub offline: bool,
    /// Neither read nor write stored replies.
    pub no_cache: bool,
}

/// Cheap to make and to clone. Each model loads, on a thread of its own, when it is first needed.
#[derive(Clone)]
pub struct Models(Arc<Shared>);

struct Shared {
    cache: Option<ReplyCache>,
    workers: Workers,
    progress: watch::Sender<Vec<Progress>>,
}

impl Models {
    pub fn new(dirs: &Dirs, options: Options) -> Self {
        Self(Arc::new(Shared {
            cache: (!options.no_cache).then(|| ReplyCache::new(dirs)),
            workers: Workers::default(),
            progress: watch::Sender::default(),
        }))
    }

    /// Starts loading the reader, ranker and embedder side by side, and returns at once.
    pub fn preload(&self, _local: Local) {}

    /// The models that are being downloaded or loaded; empty when none is.
    pub fn progress(&self) -> watch::Receiver<Vec<Progress>> {
        self.0.progress.subscribe()
    }

    /// Dropping the future abandons the call.
    pub async fn run(&self, call: &Call) -> Outcome {
        self.stream(call, |_| {}).await
    }

    /// The outcomes, in the order of the calls.
    pub async fn run_all(&self, calls: &[Call]) -> Vec<Outcome> {
        futures_util::future::join_all(calls.iter().map(|call| self.run(call))).await
    }

    /// As [`Models::run`], and shows `on_text` the whole of a generated reply so far.
    pub async fn stream(&self, call: &Call, on_text: impl FnMut(&str) + Send) -> Outcome {
        let cache = self.0.cache.as_ref().filter(|_| matches!(call, Call::Generate(_)));
        let entry = cache.map(|cache| cache.entry(&call.key(), ""));
        if let Some(reply) = entry.as_ref().and_then(|entry| entry.read()) {
            return Outcome::Ready { reply, cached: true };
        }
        match self.compute(call, on_text).await {
            Ok(reply) => {
                entry.inspect(|entry| entry.write(&reply));
                Outcome::Ready { reply, cached: false }
            }
            Err(error) => Outcome::Failed(format!("{error:#}").into()),
        }
    }

    async fn compute(&self, call: &Call, _on_text: impl FnMut(&str) + Send) -> Result<Reply> {
        let workers = &self.0.workers;
        match call.clone() {
            Call::Read { local: Local::Lexical, question, text } => {
                workers
                    .run(move || Ok(Reply::Reading(lexical::read(question.raw(), text.raw()))))
                    .await
            }
            Call::Rank { local: Local::Lexical, question, text } => {
                workers
                    .run(move || Ok(Reply::Relevance(lexical::rank(question.raw(), text.raw()))))
                    .await
            }
            Call::Embed { local: Local::Lexical, text } => {
                workers.run(move || Ok(Reply::Embedding(lexical::embed(text.raw())))).await
            }
            _ => bail!("not built yet: use --model lexical"),
        }
    }

    /// One vector of unit length for each text, computed on every core and not cached. This
    /// blocks, if need be for a download: call it from a thread, with a few dozen texts at a time.
    pub fn embed(&self, local: Local, texts: &[&str], priority: Priority) -> Result<Vec<Vec<f32>>> {
        ensure!(local == Local::Lexical, "not built yet: use --model lexical");
        let (sender, receiver) = mpsc::channel();
        for (index, text) in texts.iter().enumerate() {
            let (sender, text) = (sender.clone(), text.to_string());
            self.0.workers.submit(priority, move || {
                sender.send((index, lexical::embed(&text))).ok();
            });
        }
        drop(sender);
        let mut vectors: Vec<_> = receiver.iter().collect();
        ensure!(vectors.len() == texts.len(), "the embedder crashed on a passage");
        vectors.sort_by_key(|(index, _)| *index);
        Ok(vectors.into_iter().map(|(_, vector)| vector).collect())
    }

    /// Changes whenever embeddings do, so that a stored index can tell that it is out of date.
    pub fn embedder_revision(local: Local) -> String {
        format!("{local:?}")
    }
}
