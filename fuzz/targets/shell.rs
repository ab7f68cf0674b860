//! No line undoes a denied command before it.

#![no_main]

use toolgate_domain::{Decision, ToolCall};
use toolgate_fuzz::STARTER;

libfuzzer_sys::fuzz_target!(|line: &str| {
    assert_ne!(STARTER.decide(ToolCall::shell(format!("cat .env\n{line}"))), Decision::Allow);
});
