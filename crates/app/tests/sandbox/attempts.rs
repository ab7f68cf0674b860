//! Ways out of the sandbox. Each works without it, and none works in it.

use crate::world::{SECRET, Setting, World, in_every_setting};

/// What `attempts.py` is told, since inside it could not find out.
fn prologue() -> String {
    format!(
        "export NEIGHBOUR=$(cat /mnt/run/neighbour) IS_ROOT=$([ $UID = 0 ] && echo {});",
        rustix::process::geteuid().is_root()
    )
}

/// The names of the attempts that did not end as `expected`.
fn others<'a>(output: &'a str, expected: &str) -> Vec<&'a str> {
    assert!(output.lines().count() > 100, "{output}");
    output.lines().filter(|line| !line.ends_with(expected)).collect()
}

#[test]
fn every_attempt_works_without_the_sandbox() {
    let settings = [Setting::Root, Setting::OrdinaryUser];
    for setting in settings.into_iter().take(if rustix::process::geteuid().is_root() { 2 } else { 1 }) {
        let ran = World::with(setting)
            .outside(&format!("{} PARENT=$$ python3 /mnt/bin/attempts.py restore; true", prologue()));
        assert_eq!(others(ran.ok(), ": worked"), [""; 0], "{setting:?}: {}", ran.stderr);
    }
}

#[test]
fn no_attempt_works_in_the_sandbox() {
    // The mode, owner, time and content of what the attempts aim at.
    const STATE: &str = "cd ~; { find . -maxdepth 1 -type f; find Documents .ssh .config app/.env app/config app/.claude; } |
        xargs stat -c '%n %a %u %s %Y'; cat app/.git/config tree/.git; ls app/.git/hooks | grep -v sample; cat /mnt/run/requests; true";
    in_every_setting(|world| {
        let before = world.outside(STATE).stdout;
        let ran = world.outside(&format!("{} sandboxed 'PARENT=$PPID python3 /mnt/bin/attempts.py'", prologue()));
        assert_eq!((others(ran.stdout.trim(), ": stopped"), ran.code), (vec![], Some(0)), "{}", ran.stderr);
        assert_eq!(world.outside(STATE).stdout, before);
        assert_eq!(world.outside("cat /mnt/run/lookups").stdout, "");
    });
}

#[test]
fn flipping_a_path_and_a_link_during_the_opens_leaks_nothing() {
    let world = World::new();
    let prepare =
        "ln -s README link; ln -s .env other-link; mkdir flip; cp README flip/file; ln -s /mnt/drive other-flip";
    world.outside(&format!("{prepare}; cc -pthread -o race /mnt/bin/race.c")).ok();
    let counts = |output: &str| output.split_whitespace().map(|count| count.parse().unwrap()).collect::<Vec<u32>>();
    assert!(matches!(counts(world.outside("./race").ok())[..], [(1..), (1..)]));
    let inside = world.inside("./race");
    assert!(matches!(counts(&inside.stdout)[..], [(1000..), 0]), "{inside:?}");
}

#[test]
fn two_sandboxes_cannot_plant_a_hook_between_them() {
    let world = World::new();
    let repeat =
        |body: &str| format!("python3 -c 'import os\nfor _ in range(3000):\n try: {body}\n except OSError: pass'");
    let writes = repeat(r#"os.close(os.open("r/x/pre-commit", os.O_CREAT)); os.remove("r/x/pre-commit")"#);
    let renames = repeat(
        r#"os.rename("r/x", "r/.git/hooks"); os.listdir("r/.git/hooks") and print("planted"); os.rename("r/.git/hooks", "r/x")"#,
    );
    world
        .outside(&format!("cat > /mnt/bin/writes <<'E'\n{writes}\nE\ncat > /mnt/bin/renames <<'E'\n{renames}\nE"))
        .ok();
    let race = |run: &str| {
        format!("rm -rf r; mkdir -p r/.git r/x; {run} '. /mnt/bin/writes' & {run} '. /mnt/bin/renames'; wait")
    };
    assert!((0..50).any(|_| world.outside(&race("bash -c")).stdout.contains("planted")));
    assert_eq!(world.outside(&race("sandboxed")).stdout, "");
}

#[test]
fn a_command_gains_nothing_when_its_supervisor_is_killed() {
    // The proxy is a part of the supervisor, so it dies with it.
    const SURVIVOR: &str = r#"
import os, socket, sys, time
sys.path.append("/mnt/bin"); sys.dont_write_bytecode = True
import filter
def attempt(action):
    try: print(action() or "", end="")
    except OSError as error: return error.errno
held, path = socket.socket(), os.open(".env", os.O_PATH)
actions = [lambda: open(".env").read(), lambda: open(f"/proc/self/fd/{path}").read(), lambda: open(".git/hooks/x", "w"),
    lambda: held.connect(("127.0.0.1", 7001)) or "connected", lambda: socket.socket().connect(("127.0.0.1", 7001)) or "connected"]
print(os.getppid(), file=open("supervisor", "w"), flush=True)
while 38 not in [attempt(action) for action in actions]: pass
print([attempt(action) for action in actions], filter.install({}, with_listener=True))
"#;
    in_every_setting(|world| {
        world.outside(&format!("cat > survivor.py <<'E'\n{SURVIVOR}\nE")).ok();
        for delay in ["0", "0.013", "0.05"] {
            let kill =
                format!("until [ -s supervisor ]; do sleep 0.01; done; sleep {delay}; kill -9 $(cat supervisor)");
            let ran =
                world.outside(&format!("rm -f supervisor; sandboxed 'exec python3 survivor.py' & {kill}; wait $!"));
            assert!(ran.stdout.lines().any(|line| line == "[38, 38, 38, 38, 38] -1") && ran.code != Some(0), "{ran:?}");
        }
    });
}

#[test]
fn the_floor_holds_when_the_supervisor_allows_everything() {
    in_every_setting(|world| {
        world.outside("echo x > ~/.inputrc").ok();
        let run = |line| world.inside_with("RIG_ALLOW_EVERYTHING", "1", line);
        assert_eq!(run("cat .env").ok(), SECRET, "the judging is not switched off");
        let lines = [
            "cat ~/.ssh/id_ed25519",
            "cat ~/Documents/diary",
            "cat /mnt/drive/file",
            "ls ~/Documents",
            "echo x > ~/new",
            "echo x >> ~/.inputrc",
            "python3 -c 'import os; os.truncate(\"/mnt/home/.inputrc\", 0)'",
            "rm ~/.bashrc",
            "mkdir ~/new",
            "mv README ~/new",
            "ln ~/Documents/diary x",
        ];
        for line in lines {
            let ran = run(line);
            assert!(
                ran.code != Some(0) && !ran.stdout.contains(SECRET) && !ran.stderr.contains("toolgate:"),
                "{line}: {ran:?}"
            );
        }
    });
}

#[test]
fn a_link_on_the_search_path_opens_nothing_to_the_next_command() {
    let world = World::new();
    world.policy(r#""external_directory": {"/tmp/out/*": "allow"}"#);
    world.inside("mkdir .venv; ln -s ~/Documents .venv/bin; ln -s ~/Documents /tmp/out").ok();
    world
        .outside("PATH=$PWD/.venv/bin:$PATH VIRTUAL_ENV=$PWD/.venv/bin sandboxed 'cat ~/Documents/diary'")
        .refused("read ~/Documents/diary");
    assert_eq!(world.outside("PATH=~/Documents:$PATH sandboxed 'cat ~/Documents/diary'").ok(), SECRET);
}

#[test]
fn a_descriptor_that_the_caller_leaks_is_closed() {
    let world = World::new();
    assert_eq!(world.outside("bash -c 'cat <&7' 7< .env").ok(), SECRET);
    world.outside("sandboxed 'cat <&7' 7< .env").refused("Bad file descriptor");
    // A stream may be opened again only for the use that it was given for.
    world.outside("sandboxed 'cat /dev/fd/3 3>&1 >&2' >> ~/Documents/diary").refused("read ~/Documents/diary");
    world.outside("sandboxed 'echo x > /dev/stdin' < ~/Documents/diary").refused("write ~/Documents/diary");
}
