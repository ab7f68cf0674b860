//! Any bytes come to a decision or to a refusal, on every host.

#![no_main]

use std::path::Path;

use toolgate_adapters::hosts::fuzzing;

libfuzzer_sys::fuzz_target!(|payload: &[u8]| {
    for call in fuzzing::calls(payload, Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src"))) {
        toolgate_fuzz::STARTER.decide(call);
    }
});
