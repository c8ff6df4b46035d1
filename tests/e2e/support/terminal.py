"""`gpupool` at a terminal, where it may ask. Its standard output is a pipe."""

import contextlib
import os
import pty
import select
import subprocess

from support import pool as pools


class Terminal:
    def __init__(self, process, end):
        self.process, self.end, self.unread = process, end, b""

    def read_until(self, ending=None):
        """What was shown since the last call, up to that ending or else to the program's end."""
        while not (ending and self.unread.endswith(ending)):
            assert select.select([self.end], [], [], pools.PATIENCE_S)[0], self.unread
            try:
                self.unread += os.read(self.end, 4096)
            except OSError:
                assert not ending, self.unread
                break
        shown, self.unread = self.unread.decode(), b""
        assert not pools.SANITIZER_REPORT.search(shown), shown
        return shown

    def question(self):
        return self.read_until(b"[y/N] ")

    def answer(self, text):
        os.write(self.end, f"{text}\n".encode())

    def finish(self, status=0):
        shown = self.read_until()
        self.output = self.process.stdout.read()
        assert self.process.wait() == status, shown
        return shown


@contextlib.contextmanager
def terminal(user, *arguments):
    pool = user.pool
    ours, theirs = pty.openpty()
    env = pools.environment(pool.home, GPUPOOL_URL=pool.url, GPUPOOL_KEY=str(user.key_file))
    with subprocess.Popen([pools.BIN / "gpupool", *map(str, arguments)], cwd=pool.home, env=env,
                          stdin=theirs, stdout=subprocess.PIPE, stderr=theirs,
                          text=True) as process:
        os.close(theirs)
        try:
            yield Terminal(process, ours)
        finally:
            process.kill()
            os.close(ours)
