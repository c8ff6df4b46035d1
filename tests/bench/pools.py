"""The benchmark's pools: built once, then served, loaded and looked at."""

import contextlib
import dataclasses
import json
import os
import re
import shutil
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Figures = dict[str, Any]


@dataclasses.dataclass(frozen=True)
class Size:
    providers: int
    nodes: int
    tenants: int
    queued: int
    finished: int


def say(text: str) -> None:
    print(time.strftime("%H:%M:%S"), text, file=sys.stderr, flush=True)


def run_json(*command: str | Path) -> Figures:
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE)
    figures: Figures = json.loads(done.stdout)
    return figures


class Pool:
    def __init__(self, programs: Path, folder: Path, size: Size, kept: Path | None = None) -> None:
        """`kept` is a folder for a copy of the pool as it was built."""
        self.programs, self.folder, self.size, self.kept = programs, folder, size, kept
        self.data = folder / "data"
        self.data.mkdir(parents=True)
        self.served: Figures = {}
        self.pid = 0

    def bench(self, command: str, **options: str | int) -> Figures:
        """One measurement by the program in C."""
        every = {**dataclasses.asdict(self.size), **self.served, "data": str(self.data), **options}
        return run_json(self.programs.parent / "tests/bench/gpupool-bench", command,
                        json.dumps(every))

    def build(self) -> Figures:
        """Returns how many jobs it has in each state."""
        if self.kept and self.kept.exists():
            shutil.copytree(self.kept, self.data, dirs_exist_ok=True)
        else:
            say(f"Building {self.size}")
            (self.data / "jobs.json").write_text(json.dumps(self.bench("build")))
            if self.kept:
                shutil.copytree(self.data, self.kept)
        jobs: Figures = json.loads((self.data / "jobs.json").read_text())
        return jobs

    @contextlib.contextmanager
    def serving(self) -> Iterator[float]:
        """Serves it with every default but the rate limits, and gives the seconds to start."""
        os.sync()
        began = time.monotonic()
        with (self.folder / "daemon.log").open("a") as log, subprocess.Popen(
                [self.programs / "gpupoold", "serve", "--data", self.data, "--no-rate-limit",
                 "--listen", "127.0.0.1:0"], stdout=subprocess.PIPE, stderr=log,
                text=True) as daemon:
            try:
                assert daemon.stdout
                ready = re.fullmatch(r"listening on (.*:(\d+))\n", daemon.stdout.readline())
                if not ready:
                    sys.exit(f"The daemon did not start: {Path(log.name).read_text()[-500:]}")
                start_s = time.monotonic() - began
                self.pid, self.url = daemon.pid, ready[1]
                direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                info = json.load(direct.open(f"{self.url}/v1/info"))
                self.served = {"port": int(ready[2]), "pool": info["pool"],
                               "ledger_key": info["ledger_key"]}
                yield start_s
            finally:
                daemon.terminate()
        if daemon.returncode:
            sys.exit(f"The daemon ended with the status {daemon.returncode}.")

    def cli(self, *arguments: str | Path) -> float:
        """Runs gpupool as the administrator, and gives the seconds that it took."""
        began = time.monotonic()
        subprocess.run([self.programs / "gpupool", "--url", self.url, "--key",
                        self.data / "admin.pem", *arguments], check=True,
                       stdout=subprocess.DEVNULL,
                       env={"HOME": str(self.folder), "TMPDIR": str(self.folder)})
        return time.monotonic() - began

    def memory_mib(self, field: str) -> float:
        """The daemon's VmRSS, or VmHWM: the most that it has had since forget_peak."""
        found = re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())
        assert found
        return int(found[1]) / 1024

    def forget_peak(self) -> None:
        Path(f"/proc/{self.pid}/clear_refs").write_text("5")

    def wakes(self) -> int:
        """How often the daemon's threads have been given a core."""
        return sum(int((task / "schedstat").read_text().split()[2])
                   for task in Path(f"/proc/{self.pid}/task").iterdir())

    def disk_bytes(self) -> int:
        """Only while it is not served, when the write-ahead log has been moved in."""
        return (self.data / "pool.db").stat().st_size
