"""Watching a daemon from outside, and holding its writer still meanwhile."""

import contextlib
import http.client
import re
import sqlite3
import time

from support.pool import PATIENCE_S


def watch(pool):
    """Restarts the pool with its metrics on."""
    pool.restart("--metrics-listen", "127.0.0.1:0")
    return Metrics(pool)


class Metrics:
    """Those of a daemon that is about to say where they are."""

    def __init__(self, pool):
        announced = pool.process.stdout.readline()
        self.port = int(re.fullmatch(r"metrics on http://127.0.0.1:(\d+)/metrics\n", announced)[1])

    def text(self, target="/metrics"):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)
        with contextlib.closing(connection):
            connection.request("GET", target)
            return connection.getresponse().read().decode()

    def values(self):
        samples = (line.rsplit(" ", 1) for line in self.text().splitlines() if line[0] != "#")
        return {name.removeprefix("gpupool_"): float(value) for name, value in samples}

    def wait_for(self, **least):
        """The values, once each that is named has reached its number."""
        deadline = time.monotonic() + PATIENCE_S
        while True:
            values = self.values()
            if all(values[name] >= number for name, number in least.items()):
                return values
            assert time.monotonic() < deadline, values
            time.sleep(0.01)


@contextlib.contextmanager
def books_locked(pool):
    """The writer waits for the end of the block, or fails a batch after five seconds."""
    with contextlib.closing(sqlite3.connect(pool.directory / "pool.db", PATIENCE_S)) as database:
        database.execute("BEGIN IMMEDIATE")
        yield
