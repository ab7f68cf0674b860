//! What each crate's source must not name.

use super::names::{Name, Role};
use super::{APP, DOMAIN, INNER};

/// The standard library's ways to the disk, the network, other processes, the environment and the clock.
const OUTSIDE_WORLD: [&str; 27] = [
    "std::*",
    "std::env",
    "std::fs",
    "std::net",
    "std::process",
    "std::os::fd",
    "unix::fs",
    "unix::io",
    "unix::net",
    "unix::process",
    "io::*",
    "io::pipe",
    "io::stderr",
    "io::stdin",
    "io::stdout",
    "path::absolute",
    "thread::sleep",
    "thread::spawn",
    "Instant",
    "SystemTime::now",
    ".elapsed()",
    "dbg!",
    "eprint!",
    "eprintln!",
    "env!",
    "option_env!",
    "tokio",
];

/// The methods of `Path` that look at the disk.
const PATH_QUERIES: [&str; 10] = [
    "canonicalize",
    "exists",
    "is_dir",
    "is_file",
    "is_symlink",
    "metadata",
    "read_dir",
    "read_link",
    "symlink_metadata",
    "try_exists",
];

/// Why the crate `package` must not use `name`, if it must not.
pub(super) fn objection(package: &str, name: &Name) -> Option<&'static str> {
    let path = format!("::{}::", name.path);
    let holds = |part: &str| path.contains(&format!("::{part}::"));
    let is_path_query = |method: &&str| holds(&format!(".{method}()")) || holds(&format!("Path::{method}"));
    if holds("print!") || holds("println!") {
        Some("one stray line on stdout makes three hosts run a denied call; write through `io::Write`")
    } else if name.role == Role::Reexport && holds("*") {
        Some("re-export each name by itself, so that a reader can see what the module offers")
    } else if holds("PermissionSession") && ![DOMAIN, APP].contains(&package) {
        Some("name the narrowest role that is needed, never the concrete session")
    } else if INNER.contains(&package)
        && (OUTSIDE_WORLD.into_iter().any(holds) || PATH_QUERIES.iter().any(is_path_query))
    {
        Some("the disk, the environment and the clock reach an inner crate only through a trait or as data")
    } else {
        None
    }
}
