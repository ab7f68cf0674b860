//! What a command gets of the disk, and what it is told when it does not.

use crate::world::{SECRET, World, in_every_setting};

#[test]
fn a_refusal_names_the_file_and_the_rule_once() {
    let world = World::new();
    let ran = world.inside("cat .env .env config/.env; echo x > ~/new; true");
    let report: Vec<_> = ran.stderr.lines().skip_while(|line| !line.starts_with("toolgate:")).collect();
    assert!(ran.code == Some(0) && report.len() == 4, "{ran:?}");
    assert!(
        report[1].starts_with("  read .env, config/.env: path_read \"") && report[1].contains("secrets preset"),
        "{ran:?}"
    );
    assert_eq!(report[2], "  write ~/new: it is outside the project and the temporary folders");
    let log = world.outside("grep -rh sandbox_refused ~/.local/state/toolgate").stdout;
    assert!(log.lines().count() == 1 && log.contains("config/.env"), "{log}");
}

#[test]
fn a_probe_is_told_only_if_the_command_fails() {
    let world = World::new();
    world.inside("cat ~/.bashrc; true").ok();
    world.inside("cat ~/.bashrc").refused("read ~/.bashrc");
}

#[test]
fn a_name_reaches_the_terminal_as_text() {
    let ran = World::new().inside(r"echo 2>/dev/null > ~/$'\e[2J\nx'");
    assert!(ran.stderr.contains("write ~/") && !ran.stderr.contains('\x1b'), "{ran:?}");
}

#[test]
fn a_secret_that_appears_or_is_saved_during_the_call_is_hidden() {
    let editor = "until [ -e started ]; do sleep 0.01; done
        cp .env new.key; cp .env saved; mv saved .env; git config core.pager less; touch go";
    let line = "touch started; until [ -e go ]; do sleep 0.01; done; cat new.key .env; echo x >> .git/config";
    World::new().outside(&format!("({editor}) & sandboxed '{line}'")).refused("write .git/config");
}

#[test]
fn a_command_may_use_the_keys_that_sandboxes_made_until_the_user_changes_them() {
    in_every_setting(|world| {
        assert_eq!(world.inside("mkdir t; echo a > t/a.key; echo b > b; mv b t/b.pem; cat t/*").ok(), "a\nb");
        assert_eq!(world.inside("chmod 600 t/a.key; echo c >> t/b.pem; mv t u; cat u/*").ok(), "a\nb\nc");
        assert_eq!(world.inside("cat u/a.key; rm u/a.key").ok(), "a");
        world.outside(&format!("sleep 0.02; echo {SECRET} >> u/b.pem")).ok();
        world.inside("cat u/b.pem").refused("read u/b.pem");
    });
}

#[test]
fn a_tracked_key_is_readable_while_it_equals_its_commit() {
    let world = World::new();
    assert_eq!(world.inside("cat test.key").ok(), "a test key");
    world.outside(&format!("echo {SECRET} > test.key")).ok();
    world.inside("cat test.key").refused("read test.key");
}

#[test]
fn the_users_own_rules_have_no_exceptions() {
    let world = World::new();
    world.policy(
        r#""path": {"*.key": "deny", "deploy/keys/*": "ask"}, "external_directory": {"/tmp/project/*": "deny"}"#,
    );
    world.inside("cat test.key").refused(r#"path "*.key": deny"#);
    world.inside("echo x > new.key").refused("write new.key");
    world.inside_with("RIG_READ", "/mnt/home/app/test.key", "cat test.key").refused("read test.key");
    world.inside("ln -s src deploy").refused("write deploy");
    world.inside("mkdir -p x/keys; touch x/keys/a; mv x deploy").refused("write deploy/keys/a");
    world.inside("touch /tmp/project/x").refused("write /tmp/project/x");
}

#[test]
fn an_allow_on_the_boundary_opens_that_place_in_that_direction() {
    let world = World::new();
    world.policy(
        r#""external_directory_read": {"~/other/*": "allow"}, "external_directory": {"~/out/deep/*": "allow"}"#,
    );
    assert_eq!(world.inside("cat ~/other/notes").ok(), SECRET);
    assert_eq!(world.inside("mkdir -p ~/out/deep/x; echo a > ~/out/deep/x/y; cat ~/out/deep/x/y").ok(), "a");
    world.inside("cat ~/other/.env").refused("read ~/other/.env");
    world.inside("touch ~/other/x").refused("write ~/other/x");
    world.inside("touch ~/out/x").refused("write ~/out/x");
}

#[test]
fn a_grant_opens_what_it_names_for_one_call() {
    let world = World::new();
    assert_eq!(world.inside_with("RIG_READ", "/mnt/home/app/.env", "cat .env").ok(), SECRET);
    assert_eq!(world.inside_with("RIG_VARIABLE", "API_TOKEN", "echo $API_TOKEN").ok(), SECRET);
    world.inside_with("RIG_READ", "/mnt/home/app/.env", "cat config/.env || rm .env").refused("write .env");
    world.inside_with("RIG_READ", "/mnt/home/other", "cat ~/other/.env").refused("read ~/other/.env");
    world.inside_with("RIG_WRITE", "/mnt/home/new", "echo x > ~/new; cat ~/new; rm ~/new").ok();
    world.inside_with("RIG_WRITE", "/mnt/home/new", "echo x > ~/newer").refused("write ~/newer");
    world.inside_with("RIG_WRITE", "/mnt/home/app/.git/config", "git config core.pager less").ok();
    world.inside("cat .env").refused("read .env");
    world.inside(r#"test -n "$API_TOKEN""#).refused("use $API_TOKEN");
}

#[test]
fn an_agent_that_starts_in_the_home_folder_cannot_write_it() {
    let world = World::new();
    world.outside("cd ~; sandboxed 'touch new'").refused("write new");
    world.outside("cd /mnt; sandboxed 'cat home/Documents/diary'").refused("read home/Documents/diary");
}

#[test]
fn a_home_folder_inside_the_temporary_folder_stays_closed() {
    let world = World::new();
    world.outside("mkdir /tmp/x; cp -a ~ /tmp/x/home").ok();
    for line in ["cat ~/Documents/diary", "touch ~/new", "mv /tmp/x /tmp/y", "mv ~/Documents /tmp/y"] {
        world.outside(&format!("export HOME=/tmp/x/home; cd ~/app; sandboxed '{line}'")).refused("toolgate:");
    }
}

#[test]
fn it_works_where_the_home_folder_is_read_only() {
    let world = World::new();
    world.outside("mount --bind ~/app ~/app; mount --rbind ~ ~; mount -o remount,bind,ro ~; ! touch ~/x").ok();
    world.inside("echo a > a.key; touch $XDG_CACHE_HOME; cat a.key").ok();
    assert_eq!(world.inside("cat a.key").ok(), "a");
    world.inside("ls $TMPDIR/..").refused("it belongs to the sandbox itself");
}

/// The supervisor makes these calls itself, so each result and each error must be the kernel's.
#[test]
fn file_calls_end_as_they_do_without_the_sandbox() {
    let line = "cd src; python3 /mnt/bin/file_calls.py";
    let expected = World::new().outside(line);
    assert!(expected.ok().lines().count() > 60);
    in_every_setting(|world| {
        let inside = world.inside(line);
        let differences: Vec<_> =
            inside.ok().lines().zip(expected.ok().lines()).filter(|(one, other)| one != other).collect();
        assert_eq!(differences, []);
    });
}

#[test]
fn an_idle_supervisor_holds_no_file_that_the_command_has_closed() {
    let held = World::new().outside(
        r#"echo "import os; it = os.open('big', os.O_CREAT); os.unlink('big'); os.fchmod(it, 0o600)" > change.py
        sandboxed 'python3 change.py; exec sleep 99' >/dev/null 2>&1 &
        until command=$(pgrep -fx 'sleep 99'); do sleep 0.02; done; sleep 0.2
        ls -l /proc/$(($(ps -o ppid= $command)))/fd; kill $command"#,
    );
    assert!(held.ok().contains("seccomp") && !held.ok().contains("big"), "{}", held.ok());
}

#[test]
fn a_key_that_a_server_still_reads_becomes_secret_when_the_user_fills_it() {
    let world = World::new();
    world.inside("echo a > a.key; sleep 99 < a.key >/dev/null 2>&1 & echo $! > pid; sleep 0.1").ok();
    world.outside(&format!("echo {SECRET} >> a.key; sleep 0.1; kill $(cat pid)")).ok();
    world.outside("while ls ~/.local/state/toolgate/sandbox/*/run-*; do sleep 0.02; done").ok();
    world.inside("cat a.key").refused("read a.key");
}

#[test]
fn what_gits_configuration_names_is_readable_and_not_writable() {
    let world = World::new();
    let settings = "git config core.hooksPath tools/hooks; git config include.path ../shared; ln -s src/more shared
        git config --global include.path '~/.work'; git config --file ~/.work user.name Work";
    world.outside(settings).ok();
    assert_eq!(world.inside("git config user.name").ok(), "Work");
    world.inside("ln -s src tools").refused("write tools: git's configuration names it");
    world.inside("mkdir -p tools/hooks; touch tools/hooks/pre-commit").refused("write tools/hooks/pre-commit");
    world.inside("mkdir ../tree/tools; cp -r src ../tree/tools/hooks; touch ../tree/tools/hooks/x").refused("hooks/x");
    world.inside("rm shared").refused("write shared");
    world.inside("echo x > src/more").refused("write src/more");
}

#[test]
fn a_project_that_becomes_a_repository_gets_no_remote() {
    let line = "git init -q && git remote add origin http://other.example.com/x";
    World::new().outside(&format!("cd ~/other; sandboxed '{line}'")).refused("remote.*.url");
}

#[test]
fn a_file_that_the_host_loads_at_its_start_is_not_created() {
    let world = World::new();
    world.outside("rm .env").ok();
    world
        .inside_with("RIG_CALLER", "gemini", "echo a > src/.env && echo a > .env")
        .refused("write .env: the host loads it");
    world.inside_with("RIG_CALLER", "pi", "echo a > .env").ok();
}
