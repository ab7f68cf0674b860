"""Makes ordinary and mistaken calls on files, and prints each one's result or error."""
import ctypes, errno, os, signal, socket, threading, time
from os import *

libc = ctypes.CDLL(None)
mode = lambda path: oct(os.lstat(path).st_mode)
text = lambda path: read(open(path, O_RDONLY), 99)
make = lambda path, flags=0, bits=0o666: write(open(path, O_WRONLY | O_CREAT | flags, bits), b"text")


def through_pipe():
    threading.Timer(0.02, make, ["pipe"]).start()
    return text("pipe")


def after_the_writer():
    threading.Thread(target=make, args=["pipe"]).start()
    time.sleep(0.02)
    file = open("pipe", O_RDONLY)
    return get_blocking(file), read(file, 99)


def modes_through_one_descriptor():
    make("one"), make("other")
    file = open("one", O_RDONLY)
    fchmod(file, 0o600), dup2(open("other", O_RDONLY), file), fchmod(file, 0o640)
    return mode("one"), mode("other")


def interrupted():
    signal.signal(signal.SIGALRM, lambda *_: fstat(-1))
    signal.setitimer(signal.ITIMER_REAL, 0.02)
    open("pipe", O_RDONLY)


def exclusive_under_signals():
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, 0.0003, 0.0003)
    for number in range(500):
        close(open(f"folder/{number}", O_CREAT | O_EXCL))
    signal.setitimer(signal.ITIMER_REAL, 0)


def own_socket(name):
    server, client = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
    server.bind(name), server.listen(), client.connect(name), client.send(b"x")
    return server.getsockname(), server.accept()[0].recv(1)


def in_memory():
    file = memfd_create("x")
    write(file, b"text"), fchmod(file, 0o600)
    return text(f"/dev/fd/{file}")


def unnamed():
    file = open(".", O_TMPFILE | O_WRONLY, 0o666)
    return libc.linkat(-100, f"/proc/self/fd/{file}".encode(), -100, b"named", 0x400), mode("named")


def removed():
    make("gone")
    file = open("gone", O_RDONLY)
    unlink("gone")
    return text(f"/proc/self/fd/{file}"), fchmod(file, 0o600)


for line in """
umask(0o027) and make("file") and mode("file")
mkdir("folder") or mode("folder")
umask(0) and make("open", 0, 0o777) and mode("open")
make("file", O_EXCL)
make("file", O_APPEND) and text("file")
make("file", O_TRUNC) and text("file")
make("missing/file")
make("file/file")
make("new/")
make("folder")
make("x" * 300)
text("x/" * 3000)
text("")
text("file/")
text("file/..")
text("missing/../file")
text("folder/../file")
text("folder/../" * 409 + "file")
text("folder")
open("file", O_DIRECTORY)
libc.open(None, 0)
text(b"\\xff") if make(b"\\xff") else None
get_inheritable(libc.open(b"file", 0)), get_inheritable(open("file", 0))
[get_blocking(open(name, flags)) for name in ("file", "folder") for flags in (0, O_NONBLOCK)]
text(".//file"), make("./folder/.//plain"), text("folder/plain")
read(open("file", 1 << 30), 9), write(open("odd", 1 << 30 | O_CREAT | O_WRONLY), b"x")
open("file", 0, dir_fd=999)
open("file", 0, dir_fd=open("file", 0))
read(open("../file", 0, dir_fd=open("folder", 0)), 9)
symlink("file", "link") or text("link")
symlink("file", "link")
open("link", O_NOFOLLOW)
make("link", O_EXCL)
symlink("later", "dangling") or make("dangling") and text("later")
symlink("loop", "loop") or text("loop")
symlink("folder", "folder-link") or listdir("folder-link/")
makedirs("deep/er") or make("deep/file", O_APPEND) and symlink("deep/er", "far") or sorted(listdir("far/.."))
make("far/../made") and sorted(listdir("deep"))
text("deep/er/../../far/../er/../made")
text("far/missing/../../made")
text("far/../made/../made")
make("far/missing/file")
chdir("far") or (text("../made"), chdir("../.."), text("deep/made"))
mkdir("folder-link/")
rmdir("folder-link/")
mkdir("folder")
mkdir("/usr")
mkdir("missing/folder")
mkdir("slash/") or rmdir("slash/")
rmdir(".")
rmdir("file")
unlink("folder")
unlink("missing")
unlink("/usr/missing")
unlink("dangling") or text("later")
link("file", "second") or stat("file").st_nlink
link("link", "third", follow_symlinks=False) or mode("third")
link("folder", "fourth")
rename("second", "file") or text("second")
rename("later", "second") or path.exists("later")
rename("missing", "x")
rename("file", "folder")
rename("folder", "folder/x")
rename("open", "/tmp/open")
chmod("link", 0o604) or mode("file")
fchmod(open("file", 0), 0o640) or mode("file")
modes_through_one_descriptor()
libc.fchownat(-100, b"", -1, -1, 0x1000)
chown("file", -1, getgid())
utime("file", ns=(1, 2_000_000_003)) or stat("file").st_mtime_ns
utime("link", (5, 6), follow_symlinks=False) or (lstat("link").st_mtime, stat("file").st_mtime_ns)
utime(open("file", 0)) or time.time() - stat("file").st_mtime < 99
truncate("file", 2) or text("file")
setxattr("file", "user.a", b"b") or getxattr("file", "user.a")
removexattr("file", "user.a") or listxattr("file")
mkfifo("pipe") or mode("pipe")
open("pipe", O_WRONLY | O_NONBLOCK)
interrupted()
open("pipe", O_WRONLY | O_NONBLOCK)
through_pipe()
after_the_writer()
read(open("pipe", O_NONBLOCK), 9)
exclusive_under_signals()
own_socket("socket"), mode("socket")
own_socket(path.abspath("folder/socket"))
own_socket("\\0name")
own_socket("socket")
in_memory()
unnamed()
removed()
text("/proc/self/comm"), text("/proc/thread-self/comm"), text("/proc/self/exe")[:4]
text("/dev/stdin"), make("/dev/null"), len(text("/dev/urandom"))
text("/dev/tty")
libc.prctl(4, 0, 0, 0, 0), text("file")
len(socket.if_nameindex()) > 0
""".strip().split("\n"):
    try:
        result = eval(line)
    except OSError as error:
        result = errno.errorcode[error.errno]
    print(line, "->", result)
