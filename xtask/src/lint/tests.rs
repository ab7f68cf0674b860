use std::fs;

use super::violations;
use crate::workspace;

/// Lints a workspace like ours in which the crate `seeded` has these additions, and gives what each violation is about.
fn lint_with(seeded: &str, manifest: &str, source: &str) -> Vec<String> {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path().canonicalize().unwrap();
    fs::write(root.join("Cargo.toml"), "[workspace]\nmembers = ['crates/*']\nresolver = '3'").unwrap();
    for folder in ["domain", "gates", "handlers", "adapters", "app"] {
        let name = if folder == "app" { "toolgate".to_owned() } else { format!("toolgate-{folder}") };
        let (manifest, source) = if folder == seeded { (manifest, source) } else { ("", "") };
        let folder = root.join("crates").join(folder);
        fs::create_dir_all(folder.join("src/deep")).unwrap();
        fs::write(folder.join("Cargo.toml"), format!("[package]\nname = '{name}'\nedition = '2024'\n{manifest}"))
            .unwrap();
        fs::write(folder.join("src/lib.rs"), "").unwrap();
        fs::write(folder.join("src/deep/file.rs"), source).unwrap();
    }
    violations(&root).unwrap().iter().map(|line| line.rsplit_once(": ").unwrap().0.to_owned()).collect()
}

#[track_caller]
fn check_manifest(seeded: &str, manifest: &str, forbidden: Option<&str>) {
    let expected = forbidden.map(|other| format!("toolgate-{seeded} depends on {other}"));
    assert_eq!(lint_with(seeded, manifest, ""), expected.as_slice());
}

#[track_caller]
fn check_source(seeded: &str, source: &str, forbidden: Option<&str>) {
    let expected = forbidden.map(|name| format!("crates/{seeded}/src/deep/file.rs:2: `{name}`"));
    assert_eq!(lint_with(seeded, "", &format!("\n{source}")), expected.as_slice(), "{source}");
}

#[test]
fn this_workspace_keeps_its_boundaries() {
    assert_eq!(violations(workspace::root()).unwrap(), [""; 0]);
}

#[test]
fn a_dependency_in_the_wrong_direction_fires() {
    check_manifest("handlers", "[dependencies]\ntoolgate-gates.path = '../gates'", Some("toolgate-gates"));
    check_manifest("domain", "[dev-dependencies]\ntoolgate-gates.path = '../gates'", Some("toolgate-gates"));
    let renamed = "[target.'cfg(unix)'.dependencies]\nother = { package = 'toolgate-handlers', path = '../handlers' }";
    check_manifest("adapters", renamed, Some("toolgate-handlers"));
    check_manifest("gates", "[dependencies]\ntoolgate-domain.path = '../domain'", None);
    check_manifest("app", "[dependencies]\ntoolgate-adapters.path = '../adapters'", None);
}

#[test]
fn a_runtime_or_a_wire_format_in_an_inner_crate_fires() {
    check_manifest("gates", "[dependencies]\ntokio = '1'", Some("tokio"));
    check_manifest("domain", "[dependencies]\nserde = { version = '1', optional = true }", Some("serde"));
    check_manifest("handlers", "[dev-dependencies]\nserde_json = '1'", None);
    check_manifest("adapters", "[dependencies]\ntokio = '1'", None);
}

#[test]
fn io_the_clock_or_the_environment_in_an_inner_crate_fires() {
    for (source, name) in [
        ("fn f() { ::std::fs::read(p); }", "std::fs::read"),
        ("use std::{fmt, env::{self}};", "std::env"),
        ("use std::*;", "std::*"),
        ("use std::time::{Duration, Instant};", "std::time::Instant"),
        ("fn f() -> SystemTime { SystemTime::now() }", "SystemTime::now"),
        ("fn f() { io::stdout(); }", "io::stdout"),
        ("fn f() { assert!(path.exists()); }", ".exists()"),
        ("fn f() { paths.map(Path::is_dir); }", "Path::is_dir"),
        ("#[cfg(test)] mod tests { } use std::process;", "std::process"),
    ] {
        check_source("gates", source, Some(name));
    }
    check_source("domain", "use std::net::TcpStream;", Some("std::net::TcpStream"));
    check_source("handlers", "fn f() { eprintln!(); }", Some("eprintln!"));
    check_source("adapters", "use std::fs;", None);
}

#[test]
fn comments_strings_tests_and_ports_do_not_fire() {
    check_source("gates", r#"/** std::fs */ fn f() { let env = "println!()"; disk.exists(path); } // std::env"#, None);
    check_source("domain", "#[cfg(test)] mod tests { use std::fs; } use std::time::Duration;", None);
}

#[test]
fn the_concrete_session_outside_the_domain_and_the_app_fires() {
    check_source(
        "handlers",
        "use toolgate_domain::{Host, PermissionSession};",
        Some("toolgate_domain::PermissionSession"),
    );
    check_source("gates", "struct Runner(Arc<PermissionSession>);", Some("PermissionSession"));
    check_source("app", "use toolgate_domain::PermissionSession;", None);
}

#[test]
fn printing_to_stdout_by_macro_fires_in_every_crate() {
    check_source("app", r#"fn f() { std::println!("hello"); }"#, Some("println!"));
    check_source("adapters", r#"fn f() { print!("hello"); }"#, Some("print!"));
    check_source("app", r#"fn f() { writeln!(out, "hello"); }"#, None);
}
