//! Everyday work goes on with no refusal and no rule added, and installing needs only its host.

use crate::world::{World, in_every_setting};

const REGISTRY: &str = r#""network": {"registry.example.com": "allow"}"#;

#[test]
fn the_git_cycle_in_a_clone_and_a_linked_worktree() {
    const CYCLE: &str = "set -e; b=config-$(basename $PWD); start=$(git branch --show-current)
        git config user.name B; git checkout -qb $b --track $start; touch test.key; git status --short
        echo more >> README; echo rotated > test.key; git add -A; git commit -qm second
        echo draft >> test.key; git stash -q; git checkout -q $start; cat test.key; git checkout -q $b; git stash pop -q
        git commit -qam third; git rebase -q $start; git reset -q --hard HEAD~; git checkout -q $start; git merge -q $b
        git branch -qd $b; git tag v-$b; git gc -q; cat test.key
        git worktree add -q /tmp/$b; git -C /tmp/$b commit -q --allow-empty -m x; git worktree remove /tmp/$b
        git clone -q . /tmp/clone; git -C /tmp/clone log -1 --format=%an; mv /tmp/clone /tmp/moved; rm -rf /tmp/moved
        git init -q new; git -C new remote add origin /tmp/x; git -C new config core.symlinks || true; rm -rf new
        git status --short";
    in_every_setting(|world| {
        world.outside("git rm -qr .claude; git commit -qm x; git -C ../tree merge -q main").ok();
        for folder in ["app", "tree"] {
            let ran = world.outside(&format!("cd ~/{folder}; sandboxed '{CYCLE}'"));
            assert_eq!(ran.ok(), "a test key\nrotated\nB", "{folder}");
        }
    });
}

#[test]
fn make_and_gcc() {
    let line = r#"printf '#include <stdio.h>\nint main(void) { puts("built"); }' > a.c
        printf 'test: a\n\t@./a\n' > Makefile; make -sj2"#;
    in_every_setting(|world| assert_eq!(world.inside(line).ok(), "built"));
}

#[test]
fn cargo_builds_installs_and_uses_what_the_user_has_downloaded() {
    let world = World::new();
    let publish = r#"set -e; mkdir -p ~/.cargo /mnt/www/index/3/{o,n} /tmp/make; cd /tmp/make; url=http://registry.example.com/www
        printf '[registries.own]\nindex = "sparse+%s/index/"\n' $url > ~/.cargo/config.toml
        echo "{\"dl\": \"$url/{crate}.crate\"}" > /mnt/www/index/config.json
        for name in old new; do
          cargo new -q --lib --vcs none --name $name $name-0.1.0; tar czf /mnt/www/$name.crate $name-0.1.0
          sum=$(sha256sum /mnt/www/$name.crate | cut -c-64)
          echo "{\"name\":\"$name\",\"vers\":\"0.1.0\",\"deps\":[],\"cksum\":\"$sum\",\"features\":{}}" > /mnt/www/index/3/${name:0:1}/$name
        done"#;
    world.outside(publish).ok();
    world.inside("cargo new -q --lib --vcs git tool; cd tool; cargo test -q --lib").ok();
    let add = |name: &str| format!(r#"cd tool; echo '{name} = {{ version = "0.1", registry = "own" }}' >> Cargo.toml"#);
    world.outside(&format!("{}; cargo fetch -q", add("old"))).ok();
    let users_cache = || world.outside("find ~/.cargo -type f | sort | xargs sha256sum").stdout;
    let before = users_cache();
    world.inside("cd tool; cargo check -q").ok();
    world
        .inside(&format!("{}; CARGO_NET_RETRY=0 cargo check -q", add("new")))
        .refused("connect to registry.example.com:80");
    world.policy(REGISTRY);
    world.inside("cd tool; cargo check -q").ok();
    assert_eq!(world.outside("grep -o '[a-z]*.crate' /mnt/run/requests").ok(), "old.crate\nnew.crate");
    world.inside("for file in $CARGO_HOME/registry/src/*/old-*/src/lib.rs; do echo poison >> $file; done").ok();
    assert_eq!(users_cache(), before);
}

#[test]
fn npm_tests_installs_and_uses_what_the_user_has_downloaded() {
    let world = World::new();
    let publish = r#"set -e; cd /tmp; mkdir -p package/.husky; touch package/.husky/pre-commit; url=http://registry.example.com/www
        for name in old new; do
          echo "{\"name\":\"$name\",\"version\":\"1.0.0\"}" > package/package.json; echo key > package/fixture.key
          echo "exports.name = '$name'" > package/index.js; tar czf /mnt/www/$name.tgz package
          dist="{\"tarball\":\"$url/$name.tgz\",\"shasum\":\"$(sha1sum /mnt/www/$name.tgz | cut -c-40)\"}"
          echo "{\"name\":\"$name\",\"dist-tags\":{\"latest\":\"1.0.0\"},\"versions\":{\"1.0.0\":{\"name\":\"$name\",\"version\":\"1.0.0\",\"dist\":$dist}}}" > /mnt/www/$name
        done
        cd ~/app; echo '{"scripts": {"test": "node -p \"require(\\\"old\\\").name\""}}' > package.json"#;
    world.outside(publish).ok();
    let npm = "npm --silent --registry http://registry.example.com/www --no-audit --fetch-retries 0";
    world.outside(&format!("{npm} --no-update-notifier install old")).ok();
    assert_eq!(world.inside(&format!("rm -rf node_modules && {npm} ci && {npm} test")).ok(), "old");
    world.inside(&format!("{npm} install new")).refused("connect to registry.example.com:80");
    world.policy(REGISTRY);
    assert_eq!(world.inside(&format!("{npm} install new && cat node_modules/new/fixture.key")).ok(), "key");
    // Node's own `fetch` ignores the proxy.
    world.inside(r#"node -e 'fetch("http://registry.example.com/www/new").then(it => it.json())'"#).ok();
}

#[test]
fn venv_pip_and_pytest() {
    let world = World::new();
    if !world.has("python3 -c 'import ensurepip, pytest'") {
        return;
    }
    let publish = r#"set -e; mkdir -p /mnt/www/simple/tiny /tmp/tiny-1.dist-info; cd /tmp; wheel=tiny-1-py3-none-any.whl
        echo 'name = "tiny"' > tiny.py; cd tiny-1.dist-info; touch RECORD
        printf 'Metadata-Version: 2.1\nName: tiny\nVersion: 1\n' > METADATA; printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n' > WHEEL
        cd ..; python3 -m zipfile -c /mnt/www/$wheel tiny.py tiny-1.dist-info
        echo "<a href='/www/$wheel'>$wheel</a>" > /mnt/www/simple/tiny/index.html"#;
    world.outside(publish).ok();
    world.inside("python3 -m venv --system-site-packages .venv").ok();
    let install = ".venv/bin/pip install -q --retries 0 --trusted-host registry.example.com -i http://registry.example.com/www/simple tiny";
    world.inside(install).refused("connect to registry.example.com:80");
    world.policy(REGISTRY);
    world.inside(install).ok();
    let test = "import multiprocessing, tiny
def test(tmp_path):
    (tmp_path / '.env').write_text(tiny.name)
    with multiprocessing.Pool(2) as pool: assert pool.map(abs, [-1]) == [1]";
    assert!(
        world.inside(&format!("echo \"{test}\" > test_a.py; .venv/bin/python -m pytest -q")).ok().contains("1 passed")
    );
    world.inside("rm -r .venv").ok();
}

#[test]
fn go_builds_and_tests() {
    let world = World::new();
    let test = r#"package a
import ("net"; "testing")
func TestServer(t *testing.T) {
  server, _ := net.Listen("tcp", ":0")
  if _, problem := net.Dial("tcp", server.Addr().String()); problem != nil { t.Fatal(problem) }
}"#;
    if world.has("go version") {
        let ran = world.inside(&format!("go mod init example.com/a; echo '{test}' > a_test.go; go test -vet=off ."));
        assert!(ran.ok().starts_with("ok"), "{ran:?}");
    }
}
