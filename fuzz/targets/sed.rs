#![no_main]

libfuzzer_sys::fuzz_target!(|script: &str| toolgate_fuzz::check_script("sed -e", script, "w out"));
