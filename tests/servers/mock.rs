//! A scripted model server on loopback.

use std::{
    sync::{Arc, Mutex},
    thread,
};

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

#[derive(Clone, Debug)]
pub struct Seen {
    pub path: String,
    /// As `name: value` lines, in lower case.
    pub headers: String,
    pub body: Value,
}

#[derive(Clone)]
pub enum Answer {
    Reply { status: u16, headers: Vec<String>, body: String },
    Silence,
}

impl Answer {
    fn new(status: u16, kind: &str, body: String) -> Self {
        Self::Reply { status, headers: vec![format!("content-type: {kind}")], body }
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::new(status, "application/json", body.to_string())
    }

    /// An error in the shape of this API, to be retried, if at all, at once.
    pub fn error(api: &str, status: u16, kind: &str, message: &str) -> Self {
        Self::json(status, error_event(api, kind, message)).header("retry-after-ms: 1")
    }

    pub fn stream(api: &str, events: &[Value]) -> Self {
        let lines = events.iter().map(|event| match (api, event) {
            ("ollama", _) => format!("{event}\n"),
            (_, Value::String(mark)) => format!("data: {mark}\n\n"),
            ("openai", _) => format!(": ping\n\ndata: {event}\n\n"),
            _ => format!("event: {}\r\ndata: {event}\r\n\r\n", event["type"].as_str().unwrap()),
        });
        let kind = if api == "ollama" { "application/x-ndjson" } else { "text/event-stream" };
        Self::new(200, kind, lines.collect())
    }

    pub fn says(api: &str, text: &str) -> Self {
        Self::stream(api, &[words(api, text), ending(api, None, 90)].concat())
    }

    pub fn header(mut self, line: &str) -> Self {
        if let Self::Reply { headers, .. } = &mut self {
            headers.push(line.into());
        }
        self
    }
}

pub fn error_event(api: &str, kind: &str, message: &str) -> Value {
    match api {
        "ollama" => json!({"error": message}),
        _ => json!({"type": "error", "error": {"type": kind, "message": message}}),
    }
}

/// The events of some reasoning, and then of the text word by word.
pub fn words(api: &str, text: &str) -> Vec<Value> {
    let event = |field: [&str; 3], text: &str| match api {
        "ollama" => json!({"message": {field[0]: text}, "done": false}),
        "openai" => json!({"choices": [{"delta": {field[1]: text}, "finish_reason": null}]}),
        _ => json!({"type": "content_block_delta", "delta": {field[2]: text}}),
    };
    let thought = event(["thinking", "reasoning_content", "thinking"], "Let me see.");
    let words = text.split_inclusive(' ').map(|word| event(["content", "content", "text"], word));
    [thought].into_iter().chain(words).collect()
}

/// The closing events, for the usual reason or the given one. Five tokens were written.
pub fn ending(api: &str, reason: Option<&str>, input: u32) -> Vec<Value> {
    match api {
        "ollama" => vec![json!({"done": true, "done_reason": reason.unwrap_or("stop"),
            "prompt_eval_count": input, "eval_count": 5})],
        "openai" => vec![
            json!({"choices": [{"delta": {}, "finish_reason": reason.unwrap_or("stop")}]}),
            json!({"choices": [], "usage": {"prompt_tokens": input, "completion_tokens": 5},
                "system_fingerprint": "fp_ollama"}),
            json!("[DONE]"),
        ],
        _ => vec![
            json!({"type": "message_delta", "delta": {"stop_reason": reason.unwrap_or("end_turn")},
                "usage": {"input_tokens": input - 30, "cache_creation_input_tokens": 10,
                    "cache_read_input_tokens": 20, "output_tokens": 5}}),
            json!({"type": "message_stop"}),
        ],
    }
}

pub struct Mock {
    pub url: String,
    server: Arc<Server>,
    posts: Arc<Mutex<Vec<Seen>>>,
    models: Arc<Mutex<Value>>,
}

impl Mock {
    /// The script gets each POST with its number, from 0. A GET gets Ollama's list of models.
    pub fn start(script: impl Fn(usize, &Seen) -> Answer + Send + 'static) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let url = format!("http://{}", server.server_addr());
        let mock = Self { url, server, posts: Arc::default(), models: Arc::default() };
        let (server, posts, models) =
            (mock.server.clone(), mock.posts.clone(), mock.models.clone());
        thread::spawn(move || {
            let mut unanswered = Vec::new();
            for mut request in server.incoming_requests() {
                let answer = if *request.method() == tiny_http::Method::Get {
                    Answer::json(200, json!({"models": *models.lock().unwrap()}))
                } else {
                    let headers = request.headers().iter().map(|header| format!("{header}\n"));
                    let seen = Seen {
                        path: request.url().into(),
                        headers: headers.collect::<String>().to_lowercase(),
                        body: serde_json::from_reader(request.as_reader()).unwrap_or_default(),
                    };
                    let mut posts = posts.lock().unwrap();
                    posts.push(seen.clone());
                    script(posts.len() - 1, &seen)
                };
                let Answer::Reply { status, headers, body } = answer else {
                    unanswered.push(request);
                    continue;
                };
                let mut response = Response::from_data(body).with_status_code(status);
                headers
                    .iter()
                    .for_each(|line| response.add_header(line.parse::<Header>().unwrap()));
                // A client may hang up on a call that it no longer wants.
                let _ = request.respond(response);
            }
        });
        mock
    }

    pub fn always(answer: Answer) -> Self {
        Self::start(move |_, _| answer.clone())
    }

    pub fn list(&self, models: Value) {
        *self.models.lock().unwrap() = models;
    }

    pub fn posts(&self) -> Vec<Seen> {
        self.posts.lock().unwrap().clone()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

/// A port that refuses connections, and that no other test can take while the socket lives.
pub fn dead_server() -> (String, tokio::net::TcpSocket) {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    (format!("http://{}", socket.local_addr().unwrap()), socket)
}
