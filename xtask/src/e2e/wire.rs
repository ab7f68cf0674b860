//! As much of the four streaming model APIs as a scripted model needs.

use serde_json::{Value, json};

use super::{Call, Reply};

#[derive(Clone, Copy)]
pub(super) enum Api {
    /// OpenAI's chat completions: Pi and OpenCode.
    Chat,
    /// Anthropic's messages: Claude Code.
    Messages,
    /// OpenAI's responses: Codex.
    Responses,
    Gemini,
}

/// Whether the host wants a title, a summary or the like, and not the agent's next turn.
pub(super) fn is_side_request(body: &Value) -> bool {
    // Codex's default model is offered its tools among the input.
    items(&body["tools"]).chain(nested(&body["input"], "tools")).next().is_none() || body["text"]["format"].is_object()
}

impl Api {
    /// The API that an HTTP request line is for.
    pub(super) fn at(request: &str) -> Option<Self> {
        let route = request.strip_prefix("POST ")?.split(['?', ' ']).next()?;
        let routes = [
            ("/chat/completions", Self::Chat),
            ("/messages", Self::Messages),
            ("/responses", Self::Responses),
            (":streamGenerateContent", Self::Gemini),
        ];
        routes.into_iter().find(|(end, _)| route.ends_with(end)).map(|(_, api)| api)
    }

    /// `reply` as server-sent events. `turn` keeps its ids apart from those of other replies.
    pub(super) fn events(self, reply: &Reply, turn: usize, request: &Value) -> String {
        let events = match self {
            Self::Chat => chat(reply, turn),
            Self::Messages => messages(reply, turn, &request["model"]),
            Self::Responses => responses(reply, turn),
            Self::Gemini => gemini(reply, turn),
        };
        let framed = events.iter().map(|event| match event["type"].as_str() {
            Some(name) => format!("event: {name}\ndata: {event}\n\n"),
            None => format!("data: {event}\n\n"),
        });
        framed.chain(matches!(self, Self::Chat).then(|| "data: [DONE]\n\n".to_owned())).collect()
    }

    /// The id and the text of each tool result in a request.
    pub(super) fn tool_results(self, body: &Value) -> Vec<(String, String)> {
        let (records, id, result): (Vec<_>, _, _) = match self {
            Self::Chat => (items(&body["messages"]).collect(), "tool_call_id", "content"),
            Self::Messages => (nested(&body["messages"], "content").collect(), "tool_use_id", "content"),
            Self::Responses => (items(&body["input"]).collect(), "call_id", "output"),
            Self::Gemini => {
                (nested(&body["contents"], "parts").map(|part| &part["functionResponse"]).collect(), "id", "response")
            }
        };
        let read = |record: &Value| Some((record[id].as_str()?.to_owned(), text(record.get(result)?)));
        records.into_iter().filter_map(read).collect()
    }

    pub(super) fn offered_tools(self, body: &Value) -> Vec<String> {
        let tools: Vec<_> = match self {
            Self::Chat => items(&body["tools"]).map(|tool| &tool["function"]).collect(),
            Self::Messages | Self::Responses => items(&body["tools"]).collect(),
            Self::Gemini => nested(&body["tools"], "functionDeclarations").collect(),
        };
        tools.into_iter().filter_map(|tool| tool["name"].as_str()).map(str::to_owned).collect()
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn nested<'a>(list: &'a Value, key: &'a str) -> impl Iterator<Item = &'a Value> {
    items(list).flat_map(move |item| items(&item[key]))
}

fn text(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts.iter().map(text).collect::<Vec<_>>().join("\n"),
        other => ["text", "output", "error"].iter().find_map(|key| other.get(key)).map_or(other.to_string(), text),
    }
}

fn with_ids(calls: &[Call], turn: usize) -> impl Iterator<Item = (String, &Call)> {
    calls.iter().enumerate().map(move |(index, call)| (format!("call_{turn}_{index}"), call))
}

fn chat(reply: &Reply, turn: usize) -> Vec<Value> {
    let (delta, finish) = match reply {
        Reply::Text(text) => (json!({"role": "assistant", "content": text}), "stop"),
        Reply::Calls(calls) => {
            let calls = with_ids(calls, turn).enumerate().map(|(index, (id, call))| {
                let function = json!({"name": call.name, "arguments": call.input.to_string()});
                json!({"index": index, "id": id, "type": "function", "function": function})
            });
            (json!({"role": "assistant", "tool_calls": calls.collect::<Vec<_>>()}), "tool_calls")
        }
    };
    let chunk = |choice| json!({"id": format!("turn_{turn}"), "object": "chat.completion.chunk", "choices": [choice]});
    vec![chunk(json!({"index": 0, "delta": delta})), chunk(json!({"index": 0, "delta": {}, "finish_reason": finish}))]
}

fn messages(reply: &Reply, turn: usize, model: &Value) -> Vec<Value> {
    let (blocks, stop) = match reply {
        Reply::Text(text) => {
            (vec![(json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}))], "end_turn")
        }
        Reply::Calls(calls) => {
            let blocks = with_ids(calls, turn).map(|(id, call)| {
                let block = json!({"type": "tool_use", "id": id, "name": call.name, "input": {}});
                (block, json!({"type": "input_json_delta", "partial_json": call.input.to_string()}))
            });
            (blocks.collect(), "tool_use")
        }
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let mut events = vec![json!({"type": "message_start", "message": {
        "id": format!("turn_{turn}"), "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage,
    }})];
    for (index, (block, delta)) in blocks.into_iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events.push(json!({"type": "content_block_delta", "index": index, "delta": delta}));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}));
    events.push(json!({"type": "message_stop"}));
    events
}

fn responses(reply: &Reply, turn: usize) -> Vec<Value> {
    let call_item = |(id, call): (String, &Call)| {
        let mut item = match &call.input {
            Value::String(input) => json!({"type": "custom_tool_call", "input": input}),
            input => json!({"type": "function_call", "arguments": input.to_string()}),
        };
        (item["call_id"], item["name"]) = (json!(id), json!(call.name));
        if let Some(namespace) = &call.namespace {
            item["namespace"] = json!(namespace);
        }
        item
    };
    let output = match reply {
        Reply::Text(text) => {
            let content = [json!({"type": "output_text", "text": text})];
            vec![json!({"type": "message", "role": "assistant", "id": format!("text_{turn}"), "content": content})]
        }
        Reply::Calls(calls) => with_ids(calls, turn).map(call_item).collect(),
    };
    let done = output.into_iter().map(|item| json!({"type": "response.output_item.done", "item": item}));
    done.chain([json!({"type": "response.completed", "response": {"id": format!("turn_{turn}")}})]).collect()
}

fn gemini(reply: &Reply, turn: usize) -> Vec<Value> {
    let parts = match reply {
        Reply::Text(text) => vec![json!({"text": text})],
        Reply::Calls(calls) => with_ids(calls, turn)
            .map(|(id, call)| json!({"functionCall": {"id": id, "name": call.name, "args": call.input}}))
            .collect(),
    };
    vec![json!({"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]})]
}
