//! Anthropic's messages API. It takes no seed.

use serde_json::{Value, json};

use super::{
    Request,
    reply::{Reply, Stop, count},
};

pub const PATH: &[&str] = &["v1", "messages"];

pub fn body(request: &Request) -> Value {
    let generator = &request.generator;
    let mut body = json!({
        "model": generator.model,
        "max_tokens": generator.max_tokens,
        "messages": [{"role": "user", "content": request.user}],
        "stream": true,
        "temperature": generator.temperature,
    });
    if !request.system.is_blank() {
        body["system"] = request.system.raw().into();
    }
    body
}

pub fn read(event: &Value, reply: &mut Reply) {
    // Thinking blocks and their deltas have no `text`.
    match event["type"].as_str().unwrap_or_default() {
        "content_block_start" => reply.push(&event["content_block"]["text"]),
        "content_block_delta" => reply.push(&event["delta"]["text"]),
        "message_start" => read(&event["message"], reply),
        "message_stop" => reply.closed = true,
        "ping" | "content_block_stop" => {}
        _ => read_message(event, reply),
    }
}

/// A whole message, the start of one, or the delta that ends one.
fn read_message(message: &Value, reply: &mut Reply) {
    for block in message["content"].as_array().into_iter().flatten() {
        reply.push(&block["text"]);
    }
    let reason = message.get("delta").unwrap_or(message)["stop_reason"].as_str();
    reply.stop = reply.stop.or(reason.map(|reason| match reason {
        "end_turn" | "stop_sequence" => Stop::Finished,
        "max_tokens" => Stop::MaxTokens,
        "model_context_window_exceeded" => Stop::ContextFull,
        "refusal" => Stop::Filtered,
        _ => Stop::Other,
    }));
    let usage = &message["usage"];
    let inputs = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
    let input = inputs.iter().filter_map(|key| count(&usage[key])).reduce(u32::saturating_add);
    reply.input_tokens = input.max(reply.input_tokens);
    reply.output_tokens = count(&usage["output_tokens"]).or(reply.output_tokens);
    if let Some(model) = message["model"].as_str() {
        reply.fingerprint = Some(model.into());
    }
}
