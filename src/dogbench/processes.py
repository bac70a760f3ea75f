"""Child processes that their parent alone controls."""

import ctypes
import multiprocessing
import os
import signal
import subprocess
import sys
import threading

_PR_SET_PDEATHSIG = 1


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def die_with_parent(by: int = signal.SIGKILL) -> None:
    """On Linux the kernel sees to it, even while native code holds the interpreter's lock."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, by)


def become_child() -> None:
    """Leave Ctrl-C and standard output to the parent, and never outlive it."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    os.dup2(2, 1)  # PyBullet prints from C, and agents print too; either would break --json
    parent = multiprocessing.parent_process()
    assert parent

    def follow() -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=follow, daemon=True).start()
    die_with_parent()


def reaper(group: int) -> "subprocess.Popen[bytes]":
    """Kills that process group once its standard input is closed, as it is however this process ends."""
    command = ["sh", "-c", 'read _; kill -s KILL -- "-$0" 2>/dev/null', str(group)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, start_new_session=True)
