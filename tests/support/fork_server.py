"""Usage: python fork_server.py CODE

Runs the code once, then forks a program for each request on its input, which is a socket.
A request brings descriptors: the program's own, and last a pipe for its pid and its exit code.
"""

import gc
import json
import os
import runpy
import select
import signal
import socket
import sys
from contextlib import suppress


def serve():
    """Returns only in a new process, with the arguments that it is to run."""
    requests, replies = socket.socket(fileno=0), {}
    ended, wake = os.pipe2(os.O_NONBLOCK)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(wake)
    while True:
        if ended in select.select([requests, ended], [], [])[0]:
            os.read(ended, 4096)
            reap(replies)
            continue
        message, descriptors, *_ = socket.recv_fds(requests, 1 << 20, 8)
        if not message:
            os._exit(0)
        *files, reply = descriptors
        if not (pid := os.fork()):
            requests.detach()
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            return become(files, **json.loads(message))
        for file in files:
            os.close(file)
        replies[pid] = reply
        tell(reply, pid)


def reap(replies):
    while replies and (ended := os.waitpid(-1, os.WNOHANG))[0]:
        tell(reply := replies.pop(ended[0]), os.waitstatus_to_exitcode(ended[1]))
        os.close(reply)


def tell(reply, number):
    with suppress(BrokenPipeError):  # nobody waits for a daemon
        os.write(reply, b"%d\n" % number)


def become(files, arguments, cwd, env):
    os.setsid()
    for number, file in enumerate(files):
        os.dup2(file, number)
    os.closerange(len(files), os.sysconf("SC_OPEN_MAX"))
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    return arguments


if __name__ == "__main__":
    gc.disable()
    exec(sys.argv[1], {})
    gc.freeze()  # or each fork would copy every page that its collector looks at
    gc.enable()
    sys.argv = serve()
    if sys.argv[0] == "-m":
        del sys.argv[0]
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        runpy.run_path(sys.argv[0], run_name="__main__")
