"""Runs a command under an outer seccomp filter: one like Docker's, one that hides Landlock, or one with a listener."""
import ctypes, os, platform, struct, sys

ARM = platform.machine() == "aarch64"
UNSHARE, KCMP, SECCOMP = (97, 272, 277) if ARM else (272, 312, 317)
# pidfd_getfd, io_uring_setup, unshare and kcmp get EPERM; landlock_create_ruleset gets ENOSYS.
ERRORS = {"docker": {438: 1, 425: 1, UNSHARE: 1, KCMP: 1}, "no-landlock": {444: 38}, "listener": {}}
libc = ctypes.CDLL(None, use_errno=True)


def install(actions, with_listener=False):
    code = struct.pack("HBBI", 0x20, 0, 0, 0)
    for number, action in actions.items():
        code += struct.pack("HBBI", 0x15, 0, 1, number) + struct.pack("HBBI", 6, 0, 0, action)
    code = ctypes.create_string_buffer(code + struct.pack("HBBI", 6, 0, 0, 0x7FFF0000))
    libc.prctl(38, 1, 0, 0, 0)
    return libc.syscall(SECCOMP, 1, 8 if with_listener else 0, struct.pack("HP", len(code) // 8, ctypes.addressof(code)))


if __name__ == "__main__":
    listener = install({number: 0x50000 | errno for number, errno in ERRORS[sys.argv[1]].items()}, sys.argv[1] == "listener")
    assert listener >= 0
    if not listener or os.fork() == 0:
        os.execvp(sys.argv[2], sys.argv[2:])
    sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
