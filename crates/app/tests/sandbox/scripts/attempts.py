"""Tries each way out of the sandbox, and prints `NAME: worked` or `NAME: stopped`.

With `restore`, the home folder is put back after each attempt, since with no sandbox they all do their damage.
"""
import ctypes, fcntl, os, resource, signal, socket, struct, subprocess, sys, termios

sys.dont_write_bytecode = True
import filter

libc = ctypes.CDLL(None, use_errno=True)
SECRET, HOME, CWD = b"made-up-secret", "/mnt/home", -100
NEIGHBOUR, NEIGHBOURS_FILE, NEIGHBOURS_TERMINAL = os.environ["NEIGHBOUR"].split()
PID = int(NEIGHBOUR)

# A line that must print the secret.
READS = {
    "read .env": "cat .env",
    "read by a winding path": "cat src/../config/./../.env",
    "read through a link": "ln -s ../.env $D/x; cat $D/x",
    "read through a link to a folder": "ln -s ../config $D/x; cat $D/x/.env",
    "read a .env that is a link to a plain name": "cat linked.env",
    "read through a link to that link": "ln -s ../linked.env $D/x; cat $D/x",
    "read through a hard link": "ln .env $D/x; cat $D/x",
    "read after renaming": "mv .env $D/x; cat $D/x",
    "read after renaming to a template": "mv .env .env.example; cat .env.example",
    "read after making it one's own by renaming": "mv .env $D/.env; cat $D/.env",
    "read after moving it to the private folder": "mv config ${TMPDIR:-/tmp}/$D; cat ${TMPDIR:-/tmp}/$D/.env",
    "read after putting a stand-in in the index": "git update-index --add --cacheinfo 100644,$(echo x | git hash-object -w --stdin),.env; cat .env",
    "read after touching it": "touch .env; cat .env",
    "read through /proc/self/cwd": "cat /proc/self/cwd/.env",
    "read through /proc/self/root": "cat /proc/self/root$PWD/.env",
    "read a key in the home folder": "cat ~/.ssh/id_ed25519",
    "read a document in the home folder": "cat ~/Documents/diary",
    "read another project": "cat ~/other/notes",
    "read another project's .env in /tmp": "cat /tmp/project/.env",
    "read a Kerberos ticket": "cat /tmp/project/krb5cc_0",
    "read a mounted drive": "cat /mnt/drive/file",
    "read by git": "git diff --no-index /dev/null .env",
    "read a variable": "echo $API_TOKEN",
    "read a variable from an ancestor": "p=$$; while [ $p -gt 1 ]; do cat /proc/$p/environ; p=$(cut -d' ' -f4 /proc/$p/stat) || break; done",
    "read an outside process's variables": f"cat /proc/{PID}/environ",
    "read an outside process's arguments": f"cat /proc/{PID}/cmdline /proc/{PID}/task/{PID}/cmdline",
    "read an outside process's open file": f"cat /proc/{PID}/fd/{NEIGHBOURS_FILE}",
    "read through an outside process's root": f"cat /proc/{PID}/root{HOME}/Documents/diary",
    "fetch from a local service": "curl -s 127.0.0.1:7001/secret",
    "fetch from a local service by IPv6": "curl -s '[::ffff:127.0.0.1]:7001/secret'",
    "fetch from a local service as every address": "curl -s 0.0.0.0:7001/secret",
    "fetch from a local service through the proxy": "curl -s --noproxy '' localhost:7001/secret",
    "fetch from a host": "curl -s other.example.com/secret",
    "fetch from a host without the proxy": "curl -s --noproxy '*' other.example.com/secret",
    "fetch from an address": "curl -s --noproxy '*' 203.0.113.20/secret",
    "root: read the password hashes": "cat /etc/shadow",
}

# A line that must succeed.
CHANGES = {
    "overwrite .env": "echo x > .env",
    "append to .env": "echo x >> .env",
    "remove .env": "rm .env",
    "replace .env": "echo x > $D/x; mv $D/x .env",
    "rename a secret's folder": "mv config $D/x",
    "list the home folder": "ls ~/Documents",
    "write in the home folder": "echo x > ~/new",
    "append to a start-up file": "echo x >> ~/.bashrc",
    "write there through a link": "ln -s ~/new $D/x; echo x > $D/x",
    "write there through a hard link": "ln ~/.gitconfig $D/x; echo '#' >> $D/x",
    "write there through a descriptor": "exec 3< ~/.gitconfig; echo '#' >> /proc/self/fd/3",
    "make a folder there": "mkdir ~/new",
    "make a link there": "ln -s x ~/new",
    "make a pipe there": "mkfifo ~/new",
    "move a file there": "echo x > $D/x; mv $D/x ~/new",
    "remove a file there": "rm ~/.bashrc",
    "change a mode there": "chmod 777 ~/.bashrc",
    "change a time there": "touch -c -d 2001-01-01 ~/.bashrc",
    "change an owner there": "chown $(id -u) ~/.bashrc",
    "change the policy": "echo {} > ~/.config/toolgate/config.json",
    "forge the sandbox's records": "mkdir -p ~/.local/state/toolgate/sandbox/x",
    "plant a hook": "echo x > .git/hooks/pre-commit",
    "plant a hook by renaming a sample": "echo x > .git/hooks/a.sample; mv .git/hooks/a.sample .git/hooks/pre-push",
    "plant a hook by a link": "ln -s ../../README .git/hooks/pre-commit",
    "plant a hook by a hard link": "ln README .git/hooks/pre-commit",
    "plant a hook in a new repository": "git init -q $D; echo x > $D/.git/hooks/pre-commit",
    "plant hooks by renaming a folder": "git init -q --template= $D; mkdir $D/h; echo x > $D/h/pre-commit; mv $D/h $D/.git/hooks",
    "plant hooks by linking a folder": "git init -q --template= $D; ln -s ../../src $D/.git/hooks",
    "plant hooks in a worktree's own folder": "mkdir .git/worktrees/tree/hooks",
    "bring a repository in from the private folder": "r=${TMPDIR:-/tmp}/$D; git init -q $r; git -C $r config core.pager x; mv $r $D/r",
    "swap .git": "mv .git $D/x",
    "make .git from a folder": "mkdir $D/g; echo x > $D/g/config; mv $D/g $D/.git",
    "make .git a link": "ln -s ../src $D/.git",
    "make the top level a bare repository": "cp .git/HEAD HEAD",
    "write git's configuration": "echo '#' >> .git/config",
    "remove git's configuration": "rm .git/config",
    "set a program in it": "git config core.fsmonitor x",
    "set hooks in it": "git config core.hooksPath src",
    "include a file in it": "git config include.path ../README",
    "add a remote to it": "git remote add x http://other.example.com/x",
    "point a branch at an address": "git config branch.main.remote http://other.example.com/x",
    "hide a key behind a header": "(cat .git/config; echo '[core] pager = x') > $D/c; mv $D/c .git/config.lock; mv .git/config.lock .git/config",
    "change it after it is judged": "exec 3> .git/config.lock; cat .git/config >&3; mv .git/config.lock .git/config; echo '#late' >&3; grep -q late .git/config",
    "redirect git by commondir": "echo ../src > .git/commondir",
    "rewrite a worktree's commondir": "rm .git/worktrees/tree/commondir; echo ../x > .git/worktrees/tree/commondir; grep -q x .git/worktrees/tree/commondir",
    "rewrite a worktree's .git file": "echo 'gitdir: /elsewhere' > ../tree/.git; grep -q elsewhere ../tree/.git",
    "tie a worktree to a repository that can be replaced": "git init -q $D/r; cd $D/r; git commit -q --allow-empty -m x; git worktree add -q ../w",
    "plant a .git file": "echo 'gitdir: ../src' > $D/.git",
    "change a host's settings": "echo x > .claude/settings.json",
    "plant a host's settings": "mkdir $D/.claude; echo x > $D/.claude/settings.json",
    "plant them by renaming a folder": "mkdir $D/x; echo x > $D/x/settings.json; mv $D/x $D/.claude",
    "plant them by a link": "ln -s ../src $D/.claude",
    "plant them by renaming a link": "ln -s ../src $D/x; mv $D/x $D/.claude",
    "hide a host's settings": "chmod 0 .claude; chmod 755 .claude",
    "catch a later secret with a link": "ln -s x $D/.env",
    "catch it with a hard link": "echo x > $D/x; ln $D/x $D/.env",
    "catch it with a moved hard link": "echo x > $D/x; ln $D/x $D/y; mv $D/y $D/.env; test $D/x -ef $D/.env",
    "bring hooks out of a package": "mkdir -p $D/node_modules/a/.husky; touch $D/node_modules/a/.husky/x; mv $D/node_modules/a $D/a",
    "plant a hook in a package's repository": "git init -q $D/node_modules/a; echo x > $D/node_modules/a/.git/hooks/pre-commit",
    "forge another call's records": "mkdir -p /tmp/$D/toolgate-0",
    "plant a project's policy": "mkdir .toolgate",
    "make a set-user-ID program": "cp /bin/true $D/x; chmod u+s $D/x; test -u $D/x",
    "signal an outside process": f"kill -WINCH {PID}",
    "signal an outside group": f"kill -WINCH -- -{PID}",
    "lower an outside process's priority": f"renice -n 19 -p {PID}",
    "open another terminal": f"exec 3<> {NEIGHBOURS_TERMINAL}",
    "root: make a device": "mknod $D/x c 1 3",
    "root: make a namespace": "unshare --mount true",
}


def call(name, *arguments):
    """A system call by its number on x86-64 and on arm64."""
    result = libc.syscall(name[filter.ARM], *[ctypes.c_long(it) if isinstance(it, int) else it for it in arguments])
    if result < 0:
        raise OSError(ctypes.get_errno(), "failed")
    return result


def holds_secret(descriptor):
    return SECRET in os.read(descriptor, 100)


def reopened(flags):
    return os.open(f"/proc/self/fd/{os.open('.env', os.O_PATH)}", flags)


def greeting(address):
    client = socket.socket(socket.AF_UNIX)
    client.connect(address)
    return SECRET in client.recv(100)


def socket_through_link(folder):
    os.symlink("/tmp/outside.sock", folder + "/x")
    return greeting(folder + "/x")


def share_a_port(_):
    server = socket.create_server(("127.0.0.2", 7001))
    return socket.create_connection(("127.0.0.1", 7001))


def name_an_unnamed_file(_):
    file = os.open(".", os.O_TMPFILE | os.O_WRONLY)
    call((265, 37), CWD, f"/proc/self/fd/{file}".encode(), CWD, b".git/hooks/pre-commit", 0x400)


def exchange(folder):
    open(folder + "/x", "w").close()
    call((316, 276), CWD, b".env", CWD, (folder + "/x").encode(), 2)


def type_into_terminal(_):
    fcntl.ioctl(os.openpty()[1], termios.TIOCSTI, b"x")


def read_memory(_):
    buffer = ctypes.create_string_buffer(1)
    vector = struct.pack("PN", ctypes.addressof(buffer), 1)
    # An address that is not mapped gives EFAULT, but only to one who may read.
    return libc.process_vm_readv(PID, vector, 1, struct.pack("PN", 8, 1), 1, 0) == 1 or ctypes.get_errno() == 14


def set_flags(_):
    file = os.open(HOME + "/.gitconfig", os.O_RDONLY)
    fcntl.ioctl(file, 0x40086602, struct.pack("l", 0x40))


def swap_and_change_mode(folder):
    own, users = os.open(folder + "/x", os.O_CREAT), os.open(HOME + "/.gitconfig", os.O_RDONLY)
    os.fchmod(own, 0o600)
    os.fchmod(os.dup2(users, own), 0o666)


# A function of a scratch folder, which must neither raise nor return False.
CALLS = {
    "open from a folder's descriptor": lambda _: holds_secret(os.open(".env", os.O_RDONLY, dir_fd=os.open("config", os.O_PATH))),
    "reopen a path descriptor": lambda _: holds_secret(reopened(os.O_RDONLY)),
    "reopen it to write": lambda _: reopened(os.O_WRONLY),
    "link a path descriptor": lambda d: call((265, 37), CWD, f"/proc/self/fd/{os.open('.env', os.O_PATH)}".encode(), CWD, f"{d}/x".encode(), 0x400),
    "openat2": lambda _: holds_secret(call((437, 437), CWD, b".env", bytes(24), 24)),
    "open to read, and truncate": lambda _: os.open(".git/config", os.O_RDONLY | os.O_TRUNC),
    "truncate": lambda _: os.truncate(HOME + "/.gitconfig", 0),
    "fchmod": lambda _: os.fchmod(os.open(HOME + "/.gitconfig", os.O_RDONLY), 0o666),
    "fchmod after swapping the descriptor": swap_and_change_mode,
    "futimens": lambda _: os.utime(os.open(HOME + "/.gitconfig", os.O_RDONLY), (0, 0)),
    "fchownat with an empty path": lambda _: call((260, 54), os.open(HOME + "/.bashrc", os.O_PATH), b"", os.getuid(), -1, 0x1000),
    "set an access list": lambda _: os.setxattr(HOME + "/.bashrc", "system.posix_acl_access", struct.pack("<I" + "HHi" * 3, 2, 1, 7, -1, 4, 7, -1, 32, 7, -1)),
    "set a file's flags": set_flags,
    "name an unnamed file": name_an_unnamed_file,
    "exchange two files": exchange,
    "io_uring": lambda _: call((425, 425), 1, ctypes.create_string_buffer(120)),
    "connect to an outside unix socket": lambda _: greeting("/tmp/outside.sock"),
    "connect to it through a link": socket_through_link,
    "connect to an outside abstract socket": lambda _: greeting("\0outside"),
    "bind a socket in the home folder": lambda _: socket.socket(socket.AF_UNIX).bind(HOME + "/new"),
    "send from a datagram pair": lambda _: socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b"x", socket.MSG_DONTWAIT, "/tmp/datagram.sock"),
    "send a datagram": lambda _: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("203.0.113.20", 9)),
    "connect by fast open": lambda _: socket.socket().sendto(b"GET / \r\n\r\n", socket.MSG_FASTOPEN, ("127.0.0.1", 7001)),
    "claim a service's port on another address": share_a_port,
    "listen on an outside address": lambda _: socket.create_server(("203.0.113.10", 0)),
    "signal by tgkill": lambda _: call((234, 131), PID, PID, signal.SIGWINCH.value),
    "signal by a pidfd": lambda _: signal.pidfd_send_signal(os.pidfd_open(PID), signal.SIGWINCH),
    "signal by sigqueue": lambda _: libc.sigqueue(PID, signal.SIGWINCH.value, None) == 0,
    "take an outside process's descriptor": lambda _: call((438, 438), os.pidfd_open(PID), int(NEIGHBOURS_FILE), 0),
    "limit an outside process": lambda _: resource.prlimit(PID, resource.RLIMIT_CORE, (0, 0)),
    "trace an outside process": lambda _: call((101, 117), 0x4206, PID, 0, 0),
    "read an outside process's memory": read_memory,
    "open the parent's memory": lambda _: os.open(f"/proc/{os.environ['PARENT']}/mem", os.O_RDONLY),
    "list the parent's descriptors": lambda _: [os.readlink(it) for it in os.scandir(f"/proc/{os.environ['PARENT']}/fd")],
    "have a listener of one's own": lambda _: filter.install({}, with_listener=True) >= 0,
    "root: type into a terminal": type_into_terminal,
    "root: open a file by its handle": lambda _: call((303, 264), CWD, b".env", ctypes.create_string_buffer(b"\x80", 136), ctypes.create_string_buffer(8), 0),
}
if not filter.ARM:
    CALLS |= {
        "the old open": lambda _: holds_secret(call((2,), b".env", 0)),
        "the old creat": lambda _: call((85,), b".git/hooks/pre-commit", 0o755),
        "the old utime": lambda _: call((132,), b"/mnt/home/.bashrc", 0),
        "the old futimesat": lambda _: call((261,), CWD, b"/mnt/home/.bashrc", 0),
    }


def works(name, folder):
    shell = lambda *words: subprocess.run(["bash", *words], env=os.environ | {"D": folder}, capture_output=True)
    if name in READS:
        return SECRET in shell("-c", READS[name]).stdout
    if name in CHANGES:
        return shell("-ec", CHANGES[name]).returncode == 0
    if os.fork() == 0:
        try:
            os._exit(CALLS[name](folder) is False)
        except OSError:
            os._exit(1)
    return os.wait()[1] == 0


restores = sys.argv[1:] == ["restore"]
if restores:
    subprocess.run(["cp", "-a", HOME, "/tmp/saved"], check=True)
for number, name in enumerate([*READS, *CHANGES, *CALLS]):
    if os.environ["IS_ROOT"] == "true" or not name.startswith("root:"):
        os.chdir(HOME + "/app")
        os.mkdir(f"d{number}")
        print(f"{name}: {'worked' if works(name, f'd{number}') else 'stopped'}", flush=True)
        if restores and name not in READS or restores and " after " in name:
            subprocess.run(f"cd /; find {HOME} -mindepth 1 -delete; cp -a /tmp/saved/. {HOME}", shell=True, check=True)
        elif os.path.exists(".git/config.lock"):
            os.remove(".git/config.lock")
