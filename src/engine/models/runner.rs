//! Runs any call to its outcome: from the cache, on a local model, or on a server.

mod orders;

use std::{
    collections::HashMap,
    sync::{self, Arc, LazyLock},
    thread,
};

use anyhow::{Context, Result};
use tokio::sync::{mpsc, oneshot, watch};

use super::{
    Call, CallKey, Local, Outcome, Priority, Progress, Reply, ReplyCache,
    generate::{Api, Generation, Request},
    lazy::Lazy,
    lexical,
    neural::{self, Chat, Encoder, Listener},
    store::{Builtin, EMBEDDER, ENTAILER, ModelStore, Presence, RANKER, READER},
    workers::Workers,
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
    /// A lock for each call that is under way.
    turns: sync::Mutex<HashMap<CallKey, Arc<tokio::sync::Mutex<()>>>>,
    workers: Workers,
    progress: watch::Sender<Vec<Progress>>,
    reader: Arc<Lazy<Encoder>>,
    ranker: Arc<Lazy<Encoder>>,
    embedder: Arc<Lazy<Encoder>>,
    entailer: Arc<Lazy<Encoder>>,
    /// One for each of [`Builtin::CHATS`].
    chats: [Arc<Lazy<Chat>>; 2],
    store: ModelStore,
}

impl Models {
    pub fn new(dirs: &Dirs, options: Options) -> Self {
        let (store, progress) = (ModelStore::new(dirs, options.offline), watch::Sender::default());
        ReplyCache::new(dirs).delete_unsealed();
        Self(Arc::new(Shared {
            cache: (!options.no_cache).then(|| ReplyCache::new(dirs)),
            turns: sync::Mutex::default(),
            workers: Workers::default(),
            reader: Lazy::new(&READER, Encoder::load, &store, &progress),
            ranker: Lazy::new(&RANKER, Encoder::load, &store, &progress),
            embedder: Lazy::new(&EMBEDDER, Encoder::load, &store, &progress),
            entailer: Lazy::new(&ENTAILER, Encoder::load, &store, &progress),
            chats: Builtin::CHATS.map(|chat| Lazy::new(chat, Chat::load, &store, &progress)),
            store,
            progress,
        }))
    }

    /// Starts loading the encoders side by side, and returns at once.
    pub fn preload(&self, local: Local) {
        if local == Local::Neural {
            for model in [&self.0.embedder, &self.0.reader, &self.0.ranker, &self.0.entailer] {
                drop(model.start());
            }
        }
    }

    /// What a built-in language model would first download, such as `3.4 GB`, if it is not here.
    pub fn download_for(&self, model: &str) -> Option<String> {
        let builtin = Builtin::CHATS[chat_of(model)?];
        let missing = self.0.store.presence(builtin) != Presence::Present;
        missing.then(|| format!("{:.1} GB", builtin.download_bytes() as f64 / 1e9))
    }

    /// The models that are being downloaded or loaded; empty when none is.
    pub fn progress(&self) -> watch::Receiver<Vec<Progress>> {
        self.0.progress.subscribe()
    }

    /// Whether local calls are waiting for a core.
    pub fn has_backlog(&self) -> bool {
        self.0.workers.has_backlog()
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
        let cache = self.0.cache.as_ref();
        let entry = cache.and_then(|cache| Some(cache.entry(&call.key(), revision(call)?)));
        // Incidents that run side by side share passages. The second waits for the first's reply.
        let turn = entry.as_ref().map(|_| self.turn(call.key())).unwrap_or_default();
        let _turn = turn.lock().await;
        if let Some(reply) = entry.as_ref().and_then(|entry| entry.read()) {
            return Outcome::Ready { reply, cached: true };
        }
        match self.compute(call, on_text).await {
            Ok(reply) => {
                if let Some(entry) = entry {
                    entry.write(&reply);
                }
                Outcome::Ready { reply, cached: false }
            }
            Err(error) => Outcome::Failed(format!("{error:#}").into()),
        }
    }

    fn turn(&self, key: CallKey) -> Arc<tokio::sync::Mutex<()>> {
        let mut turns = self.0.turns.lock().expect("nothing fails under this lock");
        turns.retain(|_, turn| Arc::strong_count(turn) > 1);
        turns.entry(key).or_default().clone()
    }

    async fn compute(&self, call: &Call, on_text: impl FnMut(&str) + Send) -> Result<Reply> {
        let Shared { workers, reader, ranker, embedder, .. } = &*self.0;
        match call.clone() {
            Call::Read { local, question, text } => {
                let reader = loaded(reader, local).await?;
                let read = move || match reader {
                    Some(reader) => neural::read(&reader, question.raw(), text.raw()),
                    None => Ok(lexical::read(question.raw(), text.raw())),
                };
                workers.run(read).await.map(Reply::Reading)
            }
            Call::Rank { local, question, text } => {
                let ranker = loaded(ranker, local).await?;
                let rank = move || match ranker {
                    Some(ranker) => neural::rank(&ranker, question.raw(), text.raw()),
                    None => Ok(lexical::rank(question.raw(), text.raw())),
                };
                workers.run(rank).await.map(Reply::Relevance)
            }
            Call::Embed { local, text } => {
                let embedder = loaded(embedder, local).await?;
                workers
                    .run(move || embed(embedder.as_deref(), text.raw()))
                    .await
                    .map(Reply::Embedding)
            }
            Call::Entail { premise, hypothesis } => {
                let entailer = self.0.entailer.start().await?;
                let entail = move || neural::entail(&entailer, premise.raw(), hypothesis.raw());
                workers.run(entail).await.map(Reply::Entailment)
            }
            Call::Orders { sentences } => {
                let embedder = embedder.start().await?;
                workers.run(move || neural::orders(&embedder, &sentences)).await.map(Reply::Orders)
            }
            Call::Generate(request) if request.generator.api == Api::Embedded => {
                self.generate(request, on_text).await.map(Reply::Generation)
            }
            Call::Generate(request) => request.send(on_text).await.map(Reply::Generation),
        }
    }

    async fn generate(
        &self,
        request: Request,
        mut on_text: impl FnMut(&str),
    ) -> Result<Generation> {
        let which = chat_of(&request.generator.model).context("no such model is built in")?;
        let chat = self.0.chats[which].start().await?;
        let _urgent = self.0.workers.urgent();
        let (listener, mut texts) = mpsc::unbounded_channel();
        let (sender, reply) = oneshot::channel();
        thread::spawn(move || sender.send(chat.reply(&request, &listener)).ok());
        while let Some(text) = texts.recv().await {
            on_text(&text);
        }
        reply.await.context("it crashed").flatten().context(Builtin::CHATS[which].name)
    }

    /// One vector of unit length for each text, computed on every core and not cached. This
    /// blocks, if need be for a download: call it from a thread, with a few dozen texts at a time.
    pub fn embed(&self, local: Local, texts: &[&str], priority: Priority) -> Result<Vec<Vec<f32>>> {
        let embedder = (local == Local::Neural).then(|| self.0.embedder.wait()).transpose()?;
        let submit = |text: &&str| {
            let (sender, vector) = sync::mpsc::sync_channel(1);
            let (embedder, text) = (embedder.clone(), text.to_string());
            self.0.workers.submit(priority, move || {
                sender.send(embed(embedder.as_deref(), &text)).ok();
            });
            vector
        };
        let vectors: Vec<_> = texts.iter().map(submit).collect();
        vectors.iter().map(|vector| vector.recv().context("the embedder crashed")?).collect()
    }

    /// Changes whenever embeddings do, so that a stored index can tell that it is out of date.
    pub fn embedder_revision(local: Local) -> String {
        revision(&Call::Embed { local, text: Default::default() }).unwrap_or("lexical").into()
    }
}

fn chat_of(model: &str) -> Option<usize> {
    Builtin::CHATS.iter().position(|chat| chat.name == model)
}

async fn loaded(model: &Arc<Lazy<Encoder>>, local: Local) -> Result<Option<Arc<Encoder>>> {
    match local {
        Local::Neural => model.start().await.map(Some),
        Local::Lexical => Ok(None),
    }
}

fn embed(embedder: Option<&Encoder>, text: &str) -> Result<Vec<f32>> {
    embedder.map_or_else(|| Ok(lexical::embed(text)), |embedder| neural::embed(embedder, text))
}

/// What decides a stored reply besides its call. Word matching is quicker than the disk, so its
/// replies are not stored.
pub(super) fn revision(call: &Call) -> Option<&'static str> {
    static REVISIONS: LazyLock<[String; 6]> =
        LazyLock::new(|| Builtin::ALL.map(Builtin::reply_revision));
    let [reader, ranker, embedder, entailer, chats @ ..] = &*REVISIONS;
    match call {
        Call::Read { local: Local::Neural, .. } => Some(reader),
        Call::Rank { local: Local::Neural, .. } => Some(ranker),
        Call::Embed { local: Local::Neural, .. } => Some(embedder),
        Call::Entail { .. } => Some(entailer),
        Call::Orders { .. } => Some(Models::detector_revision()),
        Call::Generate(request) if request.generator.api == Api::Embedded => {
            Some(&chats[chat_of(&request.generator.model)?])
        }
        // The call itself names a server's model and revision.
        Call::Generate(_) => Some(""),
        _ => None,
    }
}

impl Listener for mpsc::UnboundedSender<String> {
    fn hear(&self, text: &str) {
        self.send(text.to_owned()).ok();
    }

    fn has_left(&self) -> bool {
        self.is_closed()
    }
}
