use Decision::{Allow, Ask, Deny};
use Direction::{Read, Write};

use super::*;

fn disk() -> MemoryFileSystem {
    MemoryFileSystem::default()
        .link("/home/me/app/shared", "/srv/shared")
        .link("/home/me/app/notes", "/home/me/diary.txt")
        .link("/home/me/app/loop", "loop")
}

fn answer(file: PolicyFile, direction: Direction, given: &str) -> Decision {
    let spellings = PathSpellings::new(Path::new(given), disk().resolve(Path::new(given)).unwrap_or(given.into()));
    let files = PolicyFiles { project_trusted: true, ..PolicyFiles::from_iter([file]) };
    decide(&in_force(files, disk()), &access(PathRules::EveryAccess, direction, PathTarget::Named(spellings)))
}

#[track_caller]
fn covers(pattern: &str, covered: &[&str], others: &[&str]) {
    for (action, catch_all) in [(Deny, Allow), (Allow, Deny)] {
        let file = PolicyFile::new(Layer::Global, None).with("path", [("*", catch_all), (pattern, action)]);
        let is_covered = |path: &&&str| answer(file.clone(), Read, path) == action;
        let found: Vec<_> = covered.iter().chain(others).filter(is_covered).copied().collect();
        assert_eq!(found, covered, "{pattern}: {action}");
    }
}

#[test]
fn a_pattern_that_starts_with_a_star_covers_any_folder() {
    covers("*.env", &["/home/me/app/.env", "/srv/a/b.env"], &["/home/me/app/.env.x", "/home/me/app/.env/x"]);
    covers("*/.ssh/*", &["/home/me/.ssh/id", "/home/me/.ssh"], &["/home/me/.sshd"]);
}

#[test]
fn a_relative_pattern_starts_at_the_project_root() {
    covers("./.env*", &["/home/me/app/.env", "/home/me/app/.env.x"], &["/home/me/app/a/.env", "/home/me/.env"]);
    covers("./src/*.rs", &["/home/me/app/src/a.rs", "/home/me/app/src/a/b.rs"], &["/home/me/app2/src/a.rs"]);
    covers("../lib/*", &["/home/me/lib/a"], &["/home/me/app/lib/a"]);
    covers("a?c", &["/home/me/app/aéc"], &["/home/me/app/ac"]);
    covers("[ab].{c}", &["/home/me/app/[ab].{c}"], &["/home/me/app/a.c"]);
}

#[test]
fn a_projects_relative_pattern_starts_at_its_own_folder() {
    let mut file = file(Layer::Project, "path: keys/*=deny");
    file.base = Some(HOME.into());
    assert_eq!(["/home/me/keys/a", "/home/me/app/keys/a"].map(|path| answer(file.clone(), Read, path)), [Deny, Allow]);
}

#[test]
fn the_home_and_temporary_folders_have_names() {
    for pattern in ["~/a/*", "$HOME/a/*", "${HOME}/a/*", "~//a/*", "/home/me/a/*"] {
        covers(pattern, &["/home/me/a/b"], &["/home/me/ab", "/home/mea/b", "/home/me/app/~/a/b"]);
    }
    covers("~", &["/home/me"], &["/home/me/a"]);
    covers("$HOME*", &["/home/me", "/home/me/a"], &["/home/you"]);
    covers("$TMPDIR/*", &["/scratch/a"], &["/tmp/a"]);
}

#[test]
fn a_folders_star_covers_the_folder_for_reading_only() {
    for pattern in ["/srv/a/*", "/srv/a/**", "/srv/?/*", "*/a/**"] {
        let file = PolicyFile::new(Layer::Global, None).with("path", [(pattern, Deny)]);
        assert_eq!(
            [Read, Write].map(|direction| answer(file.clone(), direction, "/srv/a")),
            [Deny, Allow],
            "{pattern}"
        );
    }
    covers("/*", &["/", "/srv"], &[]);
}

#[test]
fn a_pattern_through_a_link_covers_where_it_leads() {
    covers("shared/*", &["/srv/shared/a", "/home/me/app/shared/a"], &["/srv/a"]);
    covers("loop/*", &[], &["/srv/a"]);
}

#[test]
fn a_links_own_name_can_restrict_its_target_but_not_open_it() {
    let read = |text, path| answer(file(Layer::Global, text), Read, path);
    assert_eq!(read("path: notes=deny", "/home/me/diary.txt"), Deny);
    assert_eq!(read("path: *notes=ask", "/home/me/app/notes"), Ask);
    assert_eq!(read("path: *=deny, notes=allow", "/home/me/app/notes"), Deny);
    assert_eq!(read("path: *.txt=deny, *notes=allow", "/home/me/app/notes"), Deny);
}

#[test]
fn directional_rules_come_after_bare_ones_and_file_tools_lend_only_restrictions() {
    let cases = [
        ("path_read: *.env=allow\npath: *.env=deny", [Allow, Deny]),
        ("read: *.env=deny", [Deny, Allow]),
        ("edit: *.env=ask", [Allow, Ask]),
        ("read: *.env=deny, *=ask\nwrite: *.env=deny, *=allow", [Ask, Allow]),
        // A key for tools such as `pdf_read` opens no file.
        ("path: *.env=deny\n*_read: *=allow", [Deny, Deny]),
        ("path: *.env=deny\npath_*: *=allow", [Allow, Allow]),
        ("*_write: *=ask", [Allow, Ask]),
        ("read: *=deny\nwrite: *=deny\n*: *=deny", [Allow, Allow]),
    ];
    for (text, expected) in cases {
        let file = file(Layer::Global, text);
        assert_eq!(
            [Read, Write].map(|direction| answer(file.clone(), direction, "/home/me/app/.env")),
            expected,
            "{text}"
        );
    }
}

#[test]
fn a_bare_name_restricts_in_every_folder_of_the_project_and_allows_in_the_top_one() {
    let paths = ["/home/me/app/a.json", "/home/me/app/src/x/a.json", "/home/me/app/src/ba.json", "/home/me/a.json"];
    let answers = |rules| paths.map(|path| answer(file(Layer::Global, rules), Read, path));
    assert_eq!(answers("path: a.json=deny"), [Deny, Deny, Allow, Allow]);
    assert_eq!(answers("path: a.*=ask"), [Decision::Ask, Decision::Ask, Allow, Allow]);
    assert_eq!(answers("path: ./a.json=deny"), [Deny, Allow, Allow, Allow]);
    assert_eq!(answers("path: *=deny, a.json=allow"), [Allow, Deny, Deny, Deny]);
}
