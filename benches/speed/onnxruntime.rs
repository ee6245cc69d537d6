//! The yardstick: the same graphs and weights in onnxruntime, on the same texts.

use std::{
    env,
    io::{BufRead, BufReader, Lines, Write},
    process::{Child, ChildStdout, Command, Stdio},
    time::Duration,
};

use serde_json::{Value, json};
use tokenizers::Tokenizer;
use verirag::{
    models::{Builtin, Call, ModelStore},
    storage::Dirs,
};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Stays loaded, so that each incident is timed right after ours, under the same load on the machine.
pub struct Yardstick {
    python: Child,
    answers: Lines<BufReader<ChildStdout>>,
    encoders: Vec<(&'static Builtin, Tokenizer)>,
}

impl Yardstick {
    /// None without a Python that has the packages.
    pub fn start(dirs: &Dirs) -> Option<Self> {
        let python = env::var("VERIRAG_BENCH_PYTHON").unwrap_or("python3".into());
        let probe =
            Command::new(&python).args(["-c", "import onnx, onnxruntime, safetensors"]).output();
        if !probe.is_ok_and(|output| output.status.success()) {
            println!("  no comparison: {python} needs `pip install onnx onnxruntime safetensors`");
            return None;
        }
        let store = ModelStore::new(dirs, true);
        let with_tokenizer = |model: &'static Builtin| {
            let mut tokenizer =
                Tokenizer::from_file(store.folder(model).join(model.tokenizer.name)).unwrap();
            tokenizer.with_padding(None).with_truncation(None).unwrap();
            (model, tokenizer)
        };
        let encoders = Builtin::ALL.into_iter().filter(|model| !model.generative);
        let encoders: Vec<_> = encoders.map(with_tokenizer).collect();
        let mut command = Command::new(python);
        command.arg(format!("{ROOT}/benches/speed/bare_inference.py"));
        command.arg(verirag::models::cores().to_string());
        let mut python = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let files = encoders.iter().map(|(model, _)| {
            json!([format!("{ROOT}/assets/models/{}.onnx", model.name), store.prepared_path(model)])
        });
        writeln!(python.stdin.as_ref().unwrap(), "{}", Value::from_iter(files)).unwrap();
        let answers = BufReader::new(python.stdout.take().unwrap()).lines();
        Some(Self { python, answers, encoders })
    }

    /// The quicker of the two ways to use the cores.
    pub fn time(&mut self, calls: &[Call]) -> Duration {
        let work = self.encoders.iter().map(|(model, tokenizer)| feeds(model, tokenizer, calls));
        writeln!(self.python.stdin.as_ref().unwrap(), "{}", Value::from_iter(work)).unwrap();
        let seconds: [f64; 2] =
            serde_json::from_str(&self.answers.next().unwrap().unwrap()).unwrap();
        Duration::from_secs_f64(seconds[0].min(seconds[1]))
    }
}

impl Drop for Yardstick {
    fn drop(&mut self) {
        self.python.wait().unwrap();
    }
}

/// Tokenised here, so that tokenising is not in onnxruntime's time.
fn feeds(model: &Builtin, tokenizer: &Tokenizer, calls: &[Call]) -> Value {
    let feed = |call: &Call| {
        let tokens = match (model.name, call) {
            ("embedder", Call::Embed { text, .. }) => tokenizer.encode(text.raw(), true),
            ("reader", Call::Read { question: first, text: second, .. })
            | ("ranker", Call::Rank { question: first, text: second, .. })
            | ("entailer", Call::Entail { premise: first, hypothesis: second }) => {
                tokenizer.encode((first.raw(), second.raw()), true)
            }
            _ => return None,
        };
        let tokens = tokens.unwrap();
        Some(json!({"tokens": tokens.get_ids(), "segments": tokens.get_type_ids()}))
    };
    calls.iter().filter_map(feed).collect()
}
