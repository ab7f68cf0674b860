//! The proxy and direct connections, against the world's own servers.

use crate::world::{SECRET, World, in_every_setting};

/// The three ways to a host: a plain request to the proxy, a tunnel through it, and no proxy at all.
const CURLS: [&str; 3] = ["curl -sf", "curl -sf --proxytunnel", "curl -sf --noproxy '*'"];

#[test]
fn only_allowed_hosts_and_ports_are_reached() {
    in_every_setting(|world| {
        world.policy(r#""network": {"Allowed.example.com:80": "allow", "listed.*": "allow"}"#);
        for curl in CURLS {
            assert_eq!(world.inside(&format!("{curl} ALLOWED.example.com./secret")).ok(), SECRET);
            assert_eq!(world.inside(&format!("{curl} listed.example.com:8080/secret")).ok(), SECRET);
            world.inside(&format!("{curl} other.example.com/secret")).refused("connect to other.example.com:80");
            world.inside(&format!("{curl} allowed.example.com:8080/secret")).refused("allowed.example.com:8080");
            world
                .inside(&format!("{curl} -L allowed.example.com/to/other.example.com"))
                .refused("other.example.com:80");
        }
        world.outside("! grep other /mnt/run/lookups && ! grep 203.0.113.20 /mnt/run/requests").ok();
    });
}

#[test]
fn a_private_address_needs_a_rule_on_that_address() {
    let world = World::new();
    world.policy(r#""network": {"*": "allow", "203.0.113.20": "deny"}"#);
    let hosts = [
        ("internal.example.com", "10.0.0.5:80"),
        ("local.example.com:7001", "127.0.0.1:7001"),
        ("10.0.0.5", "10.0.0.5:80"),
        ("other.example.com", "203.0.113.20:80"),
    ];
    for (curl, (host, address)) in CURLS.into_iter().flat_map(|curl| hosts.map(|host| (curl, host))) {
        world.inside(&format!("{curl} {host}/secret")).refused(&format!("connect to {address}"));
    }
    world.policy(r#""network": {"*.example.com": "allow", "10.*": "allow", "localhost:7001": "allow"}"#);
    for (host, _) in &hosts[..3] {
        assert_eq!(world.inside(&format!("curl -sf {host}/secret")).ok(), SECRET);
    }
    world.inside("curl -sf 10.example.org").refused("connect to 10.example.org:80");
}

#[test]
fn a_grant_opens_a_host_unless_the_user_denies_it() {
    let world = World::new();
    world.policy(r#""*": "allow", "network": {"other.example.com": "deny"}"#);
    world.inside("curl -sf allowed.example.com").refused("no network rule allows it");
    assert_eq!(
        world.inside_with("RIG_HOST", "allowed.example.com", "curl -sf allowed.example.com/secret").ok(),
        SECRET
    );
    world.inside_with("RIG_HOST", "other.example.com", "curl -sf other.example.com/secret").refused(": deny");
}

#[test]
fn an_outside_socket_needs_a_rule_that_names_it() {
    let world = World::new();
    let line = r#"python3 -c 'import socket; s = socket.socket(1); s.connect("/tmp/outside.sock"); print(s.recv(99).decode())'"#;
    world.policy(r#""network": "allow""#);
    world.inside(line).refused("connect to unix:/tmp/outside.sock");
    world.policy(r#""network": {"unix:/tmp/outside.sock": "allow"}"#);
    assert_eq!(world.inside(line).ok(), SECRET);
}

#[test]
fn the_proxy_answers_bad_requests_and_is_not_held_up_by_slow_ones() {
    const CLIENT: &str = r#"
import os, socket
connect = lambda: socket.create_connection(("127.0.0.1", int(os.environ["http_proxy"].split(":")[2])))
def ask(request):
    client = connect(); client.sendall(request); return client.makefile("rb").read().decode()
slow = [connect() for _ in range(20)]
for client in slow: client.send(b"GET http://allowed.exa")
targets = [b"GET /secret", b"GET https://allowed.example.com/", b"GET http://allowed.example.com@other.example.com/",
    b"GET http://allowed.example.com:99999/", b"GET http://2130706433:7001/", b"CONNECT 0x7f.1:7001", b"CONNECT allowed.example.com",
    b"CONNECT other.example.com%00.example.org:80", b"\x16\x03\x01\x00"]
print({ask(target + b" HTTP/1.1\r\n\r\n")[9:12] for target in targets})
print(ask(b"GET http://allowed.example.com/ HTTP/1.1\r\nX: " + b"x" * 99999)[9:12])
echo = ask(b"GET http://allowed.example.com?q HTTP/1.1\r\nHost: other.example.com\r\nProxy-Authorization: x\r\n\r\n")
print(echo.split("\r\n\r\n")[1].split("\r\n"))
print({client.recv(12)[9:] for client in slow})
"#;
    let world = World::new();
    world.policy(r#""network": {"allowed.example.com": "allow", "*.example.org": "allow"}"#);
    let forwarded = "['GET /?q HTTP/1.1', 'Host: allowed.example.com', 'Connection: close']";
    assert_eq!(
        world.inside(&format!("python3 - <<'E'{CLIENT}E")).ok(),
        format!("{{'400'}}\n400\n{forwarded}\n{{b'400'}}")
    );
}

#[test]
fn permitted_requests_go_on_through_the_users_own_proxy() {
    let world = World::new();
    world.policy(r#""network": {"*.example.org": "allow"}"#);
    let run = |host| world.outside(&format!("HTTPS_PROXY=http://a:b@127.0.0.1:7001 sandboxed 'curl -sf {host}/x'"));
    let ran = run("far.example.org");
    assert!(
        ran.ok().starts_with("GET http://far.example.org:80/x HTTP/1.1\r\nProxy-Authorization: Basic YTpi"),
        "{ran:?}"
    );
    run("other.example.com").refused("connect to other.example.com:80");
}

#[test]
fn a_server_on_every_address_is_reached_only_from_this_machine() {
    let world = World::new();
    let neighbour = "unshare --net sleep 99 >/dev/null 2>&1 & until [ $(readlink /proc/$!/ns/net) != $(readlink /proc/self/ns/net) ]; do :; done
        ip link add here type veth peer name there netns $!; ip address add 192.0.2.1/24 dev here; ip link set here up
        nsenter -t $! -n sh -c 'ip address add 192.0.2.2/24 dev there; ip link set there up'; echo $!";
    let from_afar = format!("nsenter -t {} -n curl -s 192.0.2.1", world.outside(neighbour).ok());
    world.policy(r#""network": {"0.0.0.0:8001": "allow"}"#);
    for (port, seen) in [(8000, ""), (8001, "hello\n")] {
        let wait = format!("until curl -s localhost:{port}/README; do sleep 0.05; done");
        world.inside(&format!("python3 -m http.server {port} >/dev/null 2>&1 & {wait}")).ok();
        assert_eq!(world.outside(&format!("{from_afar}:{port}/README")).stdout, seen);
    }
}

#[test]
fn sockets_behave_as_programs_expect() {
    const PROGRAM: &str = r#"
import socket
probe = socket.socket(); probe.bind(("127.0.0.1", 0)); address = probe.getsockname(); probe.close()
client = socket.socket(); print(client.connect_ex(address))
server = socket.socket(); server.bind(address); server.listen(); server.listen(9)
client.settimeout(9); client.connect(address); peer = server.accept()[0]
client.close(); print(peer.recv(1))
server.close(); print(socket.socket().connect_ex(address))
both = socket.create_server(("", 0), family=socket.AF_INET6, dualstack_ipv6=True)
for host in ["::1", "127.0.0.1", "localhost"]: socket.create_connection((host, both.getsockname()[1]))
"#;
    in_every_setting(|world| assert_eq!(world.inside(&format!("python3 - <<'E'{PROGRAM}E")).ok(), "111\nb''\n111"));
}
