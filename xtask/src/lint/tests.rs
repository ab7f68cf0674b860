//! Each lint is proved by seeding a violation in a small workspace.

use std::fs;

use super::violations;
use crate::workspace;

/// Lints a workspace like ours that also has these files, and gives what each violation is about.
fn lint_files(files: &[(&str, &str)]) -> Vec<String> {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path().canonicalize().unwrap();
    let append = |path: &str, text: &str| {
        let path = root.join("crates").join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, fs::read_to_string(&path).unwrap_or_default() + text).unwrap();
    };
    fs::write(root.join("Cargo.toml"), "[workspace]\nmembers = ['crates/*']\nresolver = '3'").unwrap();
    for folder in ["domain", "gates", "handlers", "adapters", "app"] {
        let name = if folder == "app" { "toolgate".to_owned() } else { format!("toolgate-{folder}") };
        append(&format!("{folder}/Cargo.toml"), &format!("[package]\nname = '{name}'\nedition = '2024'\n"));
        append(&format!("{folder}/src/lib.rs"), "");
    }
    for host in ["opencode", "pi", "sixth"] {
        append(&format!("adapters/src/hosts/{host}/mod.rs"), "");
    }
    files.iter().for_each(|(path, text)| append(path, text));
    violations(&root).unwrap().iter().map(|line| line.rsplit_once(": ").unwrap().0.to_owned()).collect()
}

fn lint_with(seeded: &str, manifest: &str, source: &str) -> Vec<String> {
    lint_files(&[(&format!("{seeded}/Cargo.toml"), manifest), (&format!("{seeded}/src/deep/file.rs"), source)])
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
    check_source("gates", r#"const HOME: &str = env!("HOME");"#, Some("env!"));
    check_source("gates", r#"include!(concat!(env!("OUT_DIR"), "/table.rs"));"#, None);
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

#[test]
fn a_glob_reexport_fires() {
    check_source("domain", "pub use rule::*;", Some("rule::*"));
    check_source("adapters", "pub(crate) use self::{one::One, two::*};", Some("self::two::*"));
    check_source("adapters", "pub use one::One; use Resolution::*;", None);
}

#[test]
fn a_hosts_name_outside_its_folder_fires() {
    check_source("domain", "const PI_READABLE: [&str; 0] = [];", Some("pi"));
    check_source("gates", "fn f() { host == Host::OpenCode }", Some("opencode"));
    check_source("app", r#"const FOLDER: &str = ".sixth/settings.json";"#, Some("sixth"));
    check_source("adapters", "use one::Thing as PiThing;", Some("pi"));
    check_source("adapters", "/** Pi does so. */ fn pipe(api: Api) {} // OpenCode too", None);
    check_source("handlers", r#"const KEY: &str = "piInfrastructureReadPaths";"#, None);
    let names_pi = "struct Pi;";
    let allowed = ["adapters/src/hosts/pi/wire.rs", "adapters/src/hosts/mod.rs", "app/src/wiring.rs"];
    assert_eq!(lint_files(&allowed.map(|path| (path, names_pi))), [""; 0]);
    let neighbour = lint_files(&[("adapters/src/hosts/sixth/wire.rs", names_pi)]);
    assert_eq!(neighbour, ["crates/adapters/src/hosts/sixth/wire.rs:1: `pi`"]);
}

/// Lints a crate in which `b` uses `a`, and `a::inner` has this source.
fn lint_inner(source: &str) -> Vec<String> {
    lint_files(&[
        ("domain/src/lib.rs", "mod a; mod b; mod c; pub use b::{B, Old as New}; pub use c::C; pub struct Root;"),
        ("domain/src/a/mod.rs", "mod inner; pub use inner::A; struct Parent;"),
        ("domain/src/a/inner.rs", source),
        ("domain/src/b.rs", "use crate::a::A; pub struct B;"),
        ("domain/src/c.rs", "pub struct C;"),
    ])
}

#[test]
fn a_cycle_between_modules_fires_however_the_path_is_written() {
    for source in [
        "use crate::b::B;",
        "use crate::B;",
        "use crate::New;",
        "use crate::{C, b::{self as other}};",
        "use super::super::B;",
        "fn f() { vec![crate::b::make::<u8>()]; }",
        "use crate::*; fn f(b: B) {}",
        "mod deeper { use super::super::super::B; }",
    ] {
        assert_eq!(lint_inner(source), ["the modules a -> b -> a form a cycle"], "{source}");
    }
}

#[test]
fn a_longer_cycle_fires_once() {
    let files = [
        ("app/src/a.rs", "use crate::b::B;"),
        ("app/src/b.rs", "use crate::c::C;"),
        ("app/src/c.rs", "use super::a::A;"),
    ];
    assert_eq!(lint_files(&files), ["the modules a -> b -> c -> a form a cycle"]);
}

#[test]
fn using_a_parent_a_lower_module_or_a_test_import_is_no_cycle() {
    for source in [
        "use super::Parent; use crate::{C, Root};",
        "use other_crate::b::B; fn f(b: u8) {}",
        "/** [`crate::B`] */ #[cfg(test)] mod tests { use crate::B; }",
    ] {
        assert_eq!(lint_inner(source), [""; 0], "{source}");
    }
}

#[test]
fn a_cycle_further_down_fires_except_within_the_shell_interpreter() {
    let lint_pair = |folder: &str| {
        let [one, two] = ["one", "two"].map(|name| format!("gates/src/analysis/{folder}{name}.rs"));
        lint_files(&[(&one, "use super::two::Two;"), (&two, "use super::one::One;")])
    };
    assert_eq!(lint_pair(""), ["the modules analysis::one -> analysis::two -> analysis::one form a cycle"]);
    assert_eq!(lint_pair("shell/"), [""; 0]);
}
