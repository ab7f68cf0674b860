#![no_main]

libfuzzer_sys::fuzz_target!(|script: &str| toolgate_fuzz::check_script("awk --", script, "END { system(x) }"));
