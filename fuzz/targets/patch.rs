//! No text hides a file that a patch adds after it.

#![no_main]

use serde_json::json;
use serde_json::value::to_raw_value;
use toolgate_adapters::hosts::{fuzzing, named};
use toolgate_domain::{FileRequest, FileTool, Request};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let input = to_raw_value(&json!({"patchText": format!("{text}\n*** Add File: last")})).unwrap();
    let call = fuzzing::shim_call(named("opencode"), "apply_patch", &input);
    match &call.request {
        Request::Files(files) => assert!(files.contains(&FileRequest::new(FileTool::Write, "last"))),
        request => assert!(matches!(request, Request::Malformed(_))),
    }
    toolgate_fuzz::STARTER.decide(call);
});
