"""A real gpupool-agent on a real pool, and the scenario that every back end must pass."""

import signal
import subprocess
import time

from support.pool import BIN, PATIENCE_S, SANITIZER_REPORT, environment

ENDED = {"completed", "failed", "cancelled", "timed_out", "expired", "lost"}
# Put before the agent's program. No job should feel it.
STRICT_UMASK = ["sh", "-c", 'umask 077; exec "$@"', "sh"]


def until(condition, explain=lambda: ""):
    """Real processes take real time, so this is the one place where a test waits for it."""
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, explain()
        time.sleep(0.1)
    return result


class Agent:
    """Serves the cluster `main` of `provider`, a support.client.Provider. Use it with `with`."""

    def __init__(self, pool, provider, backend, *options, env=None, state=None):
        self.pool, self.env, self.process = pool, env or {}, None
        self.state, self.log = state or pool.scratch / "agent", pool.scratch / "agent.log"
        self.arguments = ["--url", pool.url, "--key", provider.key_file, "--cluster", "main",
                          "--provider", provider.path.rpartition("/")[2], "--backend", backend,
                          "--state", self.state, "--pace", 1, *options]
        self.provider, self.program = provider, [BIN / "gpupool-agent"]

    def check(self, status=0):
        done = subprocess.run([*self.program, *map(str, self.arguments), "--check"],
                              env=environment(self.pool.home, **self.env), cwd=self.pool.home,
                              capture_output=True, encoding="utf-8", timeout=PATIENCE_S)
        assert not SANITIZER_REPORT.search(done.stderr), done.stderr
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    def start(self):
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*self.program, *map(str, self.arguments)], stdout=log, stderr=log,
                env=environment(self.pool.home, **self.env))
        self.until(lambda: self.provider.ids(f"{self.provider.path}/clusters"))

    def kill(self, how=signal.SIGKILL):
        process, self.process = self.process, None
        process.send_signal(how)
        process.wait(PATIENCE_S)
        assert not SANITIZER_REPORT.search(self.said), self.said

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        if self.process:
            self.kill(signal.SIGTERM)

    @property
    def said(self):
        return self.log.read_text(errors="replace")

    def until(self, condition):
        def holds():
            assert not self.process or self.process.poll() is None, self.said
            return condition()
        return until(holds, lambda: self.said)

    def wait_for(self, job, *states):
        """Returns the job once it is in one of these states, or has ended."""
        def arrived():
            now = self.pool.job(job)
            return now if now["state"] in {*states, *ENDED} else None
        return self.until(arrived)

    def restart_both(self):
        """Kills the agent and the daemon, and brings both back."""
        self.kill()
        self.pool.kill()
        self.pool.start(port=self.pool.port)
        self.start()
