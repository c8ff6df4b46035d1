"""The local back end: real jobs in real sandboxes, on fake GPUs."""

import contextlib
import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.client import pick
from support.pool import BIN
from support.sites.agent import STRICT_UMASK, until
from support.sites.local import (Site, is_supervised, kill_supervisor, program, recorded,
                                 wait_for_file)
from support.sites.nvidia import NvidiaSite

HOSTILE = "it's \"a\" $(touch x) `y`\n#SBATCH --uid=0 --bind / /"
as_root = pytest.mark.skipif(os.getuid() != 0, reason="only root can give out users")


@pytest.fixture
def pool(make_pool):
    return make_pool(rehearsal=None)


def test_four_endings_are_charged_as_recorded_across_restarts(pool):
    with Site(pool, "--stop-grace", 2) as site:
        agent = site.agent
        jobs = [site.started(wait_for_file("go"), gpus=2),
                site.started(wait_for_file("go") + "; exit 7"),
                site.started("trap '' TERM; sleep 100", gpus=4),
                site.started("trap '' TERM; sleep 100", seconds=5)]
        agent.restart_both()
        cancelled, cancelled_run = jobs[2]
        site.member.cancel(cancelled)
        agent.until(lambda: "stop" in (cancelled_run / "orders").read_text())
        agent.kill()
        site.file("go").touch()
        seconds = [recorded(run) for _, run in jobs]
        agent.start()
        ended = [agent.wait_for(job) for job, _ in jobs]
        agent.until(lambda: not any(agent.state.glob("runs/*")))
    assert [pick(job, "state", "gpu_seconds", "exit_code") for job in ended] == [
        ("completed", 2 * seconds[0], 0), ("failed", seconds[1], 7),
        ("cancelled", 4 * seconds[2], 137), ("timed_out", 5, 137)]
    assert seconds[3] >= 5 + 2


def test_what_a_tenant_wrote_stays_data(pool):
    with Site(pool) as site:
        pool.cli("secret", "set", "TOKEN", user=site.member, input="hunter2-token")
        job, run = site.started(
            'printf %s "$1" >argument; printf %s "$TEXT" >variable; printf %s "$TOKEN" >secret; '
            "env >env; " + wait_for_file("go"), HOSTILE, name=HOSTILE.replace("\n", " "),
            secrets=["TOKEN"], env={"TEXT": HOSTILE, "LD_PRELOAD": "/no/such.so"}, gpus=2)
        supervisor = Path("/proc") / (run / "lock").read_text().strip()
        [sandbox] = (supervisor / "task" / supervisor.name / "children").read_text().split()
        outside = [*run.iterdir(), *site.agent.state.glob("spool/*.json"), site.agent.log]
        for path in outside:
            assert b"hunter2" not in path.read_bytes(), path
        for process in supervisor, Path("/proc") / sandbox:
            told = (process / "cmdline").read_bytes() + (process / "environ").read_bytes()
            assert not any(word in told for word in (b"hunter2", b"such.so", b"SBATCH"))
        site.file("go").touch()
        assert site.agent.wait_for(job)["state"] == "completed"
    assert [site.file(name).read_text() for name in ("argument", "variable", "secret")] == [
        HOSTILE, HOSTILE, "hunter2-token"]
    assert {"GPUPOOL_GPUS=2", "GPUPOOL_RANK=0", "GPUPOOL_WORLD_SIZE=1", "PWD=/workspace",
            "GPUPOOL_WORKSPACE=/workspace"} <= set(site.file("env").read_text().splitlines())


@pytest.fixture
def open_folder():
    """A folder that every user may enter, as a test's own is not."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.mark.parametrize("user", [pytest.param(None, id="own"),
                                  pytest.param(65534, id="nobody", marks=as_root)])
def test_a_job_sees_what_it_is_shown_and_nothing_of_the_agent_or_others(pool, open_folder, user):
    key = open_folder / "key.pem"
    site = Site(pool, "--show", open_folder, "--key", key, state=open_folder / "state")
    shutil.copy(site.agent.provider.key_file, key)
    (open_folder / "data").write_text("a data set")
    site.agent.state.mkdir()
    if user:
        for path in key, site.agent.state:
            os.chown(path, user, user)
        site.agent.program = ["setpriv", f"--reuid={user}", f"--regid={user}", "--clear-groups",
                              shutil.copy(BIN / "gpupool-agent", open_folder)]
    with site:
        site.started("echo private >notes; sleep 98765", member=pool.add_team("other"), gpus=4)
        seen = site.output_of("""
            cat $1/data $1/key.pem; ls -A $1/state . /tmp; cat /proc/[0-9]*/cmdline | tr -d '\\0' |
            grep -c 'sleep9876[5]'; for place in /usr /etc / /dev $1; do touch $place/new-file &&
            echo wrote $place; done; grep -E 'CapEff|NoNewPrivs' /proc/self/status
            echo $GPUPOOL_GPU_IDS cpus=$(nproc) uid=$(id -u); touch /tmp/x /dev/shm/x mine
            """, str(open_folder), gpus=4)
    assert "a data set" in seen and "fake-4,fake-5,fake-6,fake-7" in seen and "\n0\n" in seen
    assert not any(word in seen for word in ("PRIVATE", "spool", "notes", "wrote", "uid=0\n"))
    assert "CapEff:\t0000000000000000" in seen and "NoNewPrivs:\t1" in seen
    assert f"cpus={(len(os.sched_getaffinity(0)) + 1) // 2} " in seen
    owners = {site.file("mine").stat().st_uid, site.file("notes", "other").stat().st_uid}
    assert len(owners) == (2 if os.getuid() == 0 and not user else 1)


@pytest.mark.parametrize("network, answer", [("none", "closed"), ("host", "open")])
def test_the_provider_chooses_what_jobs_can_reach(pool, network, answer):
    with socket.create_server(("127.0.0.1", 0)) as server, Site(pool, "--network", network) as site:
        assert answer in site.output_of('bash -c ": </dev/tcp/127.0.0.1/$1" 2>/dev/null && '
                                        "echo open || echo closed", str(server.getsockname()[1]))
        [cluster] = site.member.list("/v1/clusters")
        assert ("network" in cluster["features"]) == (network == "host")


def test_output_is_bounded_and_a_missing_command_is_named(pool):
    with Site(pool) as site:
        job, run = site.started("yes | head -c 50000000; echo the end; " + wait_for_file("go"))
        site.agent.until(lambda: site.logs(job).count("the end"))
        assert (run / "output").stat().st_blocks * 512 < 8 << 20
        missing = site.agent.wait_for(site.member.submit(command=["no-such-program"]))
        assert pick(missing, "state", "exit_code") == ("failed", 127)
        assert "Cannot run no-such-program" in site.logs(missing)


def test_a_job_dies_with_its_supervisor_and_is_charged_what_is_known(pool):
    with Site(pool) as site:
        job, run = site.started("[ -e again ] || { touch again; flock held sleep 100; }; "
                                "flock -w 20 held true")
        site.agent.wait_for(job, "running")
        start = json.loads((run / "status").read_text())["started_at"]
        until(lambda: (run / "lock").stat().st_mtime >= start + 2)
        site.agent.kill()
        kill_supervisor(run)
        until(lambda: not is_supervised(run))
        known = (run / "lock").stat().st_mtime - start
        site.agent.start()
        first, second = site.agent.wait_for(job)["attempts"]
    assert pick(first, "outcome", "seconds") == ("node_failed", known)
    assert second["outcome"] == "completed"


def test_a_job_that_cannot_be_confined_does_not_run(pool, tmp_path):
    broken = tmp_path / "broken"
    program(tmp_path / "bwrap", f'[ ! -e {broken} -o $1 = --version ] ||\n'
                                '{ echo "no namespaces" >&2; exit 1; }\n'
                                f'exec {shutil.which("bwrap")} "$@"')
    with Site(pool, env={"PATH": f"{tmp_path}:{os.environ['PATH']}"}) as site:
        broken.touch()
        job = site.submit("touch ran")
        assert site.first_ending(job) == (
            "declined", 0, "The job could not be confined, so it did not run. no namespaces")
        site.agent.restart_both()
        site.agent.until(lambda: "takes no jobs" in site.agent.said)
    assert pick(pool.job(job), "state", "gpu_seconds") == ("queued", 0)
    assert not site.file("ran").exists() and "no namespaces" in site.agent.check(status=1)


def test_no_job_runs_without_the_memory_limit_that_the_provider_asked_for(pool, tmp_path):
    site = Site(pool, "--cgroup", tmp_path)
    assert "Cannot limit memory" in site.agent.check(status=1)
    (tmp_path / "cgroup.subtree_control").touch()
    assert "Cannot use the cgroup" in site.agent.check(status=1)


def test_the_packaged_cgroup_is_used_without_being_named(pool, tmp_path):
    if subprocess.run(["unshare", "--mount", "true"]).returncode:
        pytest.skip("this machine gives no mount namespaces")
    site, cgroups = Site(pool), tmp_path / "cgroups"
    jobs = cgroups / "system.slice/gpupool-jobs.service"
    jobs.mkdir(parents=True)
    mount = program(tmp_path / "mount", f'mount --bind {cgroups} /sys/fs/cgroup && exec "$@"')
    site.agent.program = ["unshare", "--mount", mount, *site.agent.program]
    assert "memory is limited only under the packaged service" in site.agent.check()
    (jobs / "cgroup.subtree_control").touch()
    said = site.agent.check(status=1)
    assert f"Cannot use the cgroup /sys/fs/cgroup/{jobs.relative_to(cgroups)}/gpupool-" in said


def test_an_old_bubblewrap_is_named(pool, tmp_path):
    program(tmp_path / "bwrap", "echo bubblewrap 0.6.1")
    site = Site(pool, env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert "has bubblewrap 0.6.1. Install 0.8 or later" in site.agent.check(status=1)


def test_a_job_finds_an_ordinary_login_and_nothing_of_the_agents_environment(pool):
    site = Site(pool, env={"https_proxy": "http://user:hunter2@127.0.0.1:1"})
    site.agent.program = ["prlimit", "--nofile=256:2000", "--memlock=4096:65536",
                          *STRICT_UMASK, *site.agent.program]
    with site:
        seen = site.output_of("""
            env; cat /proc/[0-9]*/environ; echo; getent passwd $(id -u); id -gn; umask
            cp /bin/true /var/tmp && /var/tmp/true && echo files=$(ulimit -n) locked=$(ulimit -l)
            """)
    assert {"USER=lab", "LOGNAME=lab", "HOME=/workspace", "PYTHONUNBUFFERED=1", "lab",
            "files=2000 locked=64", "0022"} <= set(seen.splitlines())
    assert re.search(r"^lab:x:\d+:\d+::/workspace:/bin/sh$", seen, re.M) and "hunter2" not in seen


@as_root
def test_a_full_disk_loses_no_ending_and_no_order_to_stop(pool, tmp_path):
    with small_disk(tmp_path / "disk") as disk, Site(pool, state=disk / "state") as site:
        finishing, _ = site.started(wait_for_file("go") + "; echo the end")
        filler, _ = site.started(wait_for_file("fill") + "; cat /dev/zero >junk; touch full; "
                                 "while :; do cat /dev/zero >>junk; sleep 0.01; done 2>/dev/null",
                                 member=(other := pool.add_team("other")))
        site.file("fill", "other").touch()
        site.agent.until(site.file("full", "other").exists)
        outcome, seconds, note = site.first_ending(late := site.submit("true"))
        assert (outcome, seconds) == ("declined", 0) and "may be full" in note
        site.member.cancel(late)
        site.file("go").touch()
        assert site.first_ending(finishing)[0] == "completed"
        assert site.member.output(finishing) == b"the end\n"
        other.cancel(filler)
        site.agent.until(lambda: not any(site.agent.state.glob("runs/*")))
        assert pool.job(filler)["state"] == "cancelled"


@contextlib.contextmanager
def small_disk(folder):
    folder.mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=12m", "tmpfs", folder]).returncode:
        pytest.skip("this machine lets nothing be mounted")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@as_root
def test_a_whole_nvidia_gpu_gets_its_device_files_after_a_boot_and_no_uuid(pool, tmp_path):
    site = NvidiaSite(pool, tmp_path)
    assert re.search("PROBLEM.*/dev/nvidia-uvm.*nvidia-modprobe", site.agent.check(status=1))
    site.install_modprobe()
    with site:
        seen = site.output_of("echo /dev/nvidia* ${CUDA_VISIBLE_DEVICES-unset} $GPUPOOL_GPU_IDS")
    assert f"/dev/nvidia-uvm /dev/nvidia0 /dev/nvidiactl unset {site.GPU}" in seen


@pytest.fixture
def docker(tmp_path):
    """A stand-in that answers as Docker does. The real runtime of these tests is Podman."""
    return program(tmp_path / "runtime", f"""
        cd {tmp_path}; [ "$2" != --help ] || exit 0
        printf '%s\\0' "$@" >$1.arguments; env >>own.env
        case $1 in
        pull) [ "$3" != example.org/slow:1 ] || exec sleep 100 ;;
        image) echo '[{{"Id": "sha256:1d", "Config": {{"Volumes": {{"/data": {{}}}}}}}}]' ;;
        create) cat >job.env; echo '{{"StartedAt": "0001-01-01T00:00:00Z"}}' >state ;;
        container) cat state ;;
        start) if grep -qz lose create.arguments; then running=true; else running=false; fi
               echo '{{"StartedAt": "2026-03-02T00:00:00Z", "Running": '$running'}}' >state
               [ $running = false ] ;;
        esac""")


def test_an_image_runs_through_the_runtime_with_arguments_alone(pool, tmp_path, docker):
    with Site(pool, "--container-runtime", docker) as site:
        job = site.member.submit(image="example.org/train:1", command=["--privileged", HOSTILE],
                                 env={"DOCKER_HOST": "elsewhere", "NVIDIA_VISIBLE_DEVICES": "all",
                                      "http_proxy": "own"})
        assert site.agent.wait_for(job)["state"] == "completed"
        for fields, reason in [({"image": "oci-archive:/root/private.tar"}, "in a registry"),
                               ({"image": "a:1", "env": {"TEXT": HOSTILE}}, "cannot pass TEXT")]:
            failed = site.agent.wait_for(site.member.submit(**fields))
            assert pick(failed, "state", "gpu_seconds") == ("failed", 0)
            assert reason in site.logs(failed)
    words = (tmp_path / "create.arguments").read_text().split("\0")[:-1]
    assert words[-4:] == ["--", "sha256:1d", "--privileged", HOSTILE]
    assert {"--cap-drop=ALL", "--network=none", f"--volume={site.file('')}:/workspace"} <= {*words}
    assert "--user=0:0" not in words and (tmp_path / "rm.arguments").exists()
    assert "--http-proxy=false" not in words
    assert {word.split(":")[0] for word in words if word.startswith("--tmpfs") and ",exec," in word
            } == {"--tmpfs=/tmp", "--tmpfs=/var/tmp", "--tmpfs=/run", "--tmpfs=/data"}
    variables = (tmp_path / "job.env").read_text().splitlines()
    assert {"DOCKER_HOST=elsewhere", "HTTPS_PROXY=", "HTTP_PROXY=own"} <= {*variables}
    assert "NVIDIA_VISIBLE_DEVICES=all" not in variables
    assert "elsewhere" not in (tmp_path / "own.env").read_text()


def test_a_container_that_its_runtime_loses_has_not_failed(pool, docker):
    with Site(pool, "--container-runtime", docker) as site:
        outcome, _, note = site.first_ending(site.member.submit(image="a:1", command=["lose"]))
    assert (outcome, note) == ("node_failed", "The cluster's container runtime lost the job.")


def test_an_attempt_that_waits_too_long_is_declined_with_what_it_waited_for(pool, docker):
    with Site(pool, "--container-runtime", docker, "--start-within", 3) as site:
        assert site.first_ending(site.member.submit(image="example.org/slow:1")) == (
            "declined", 0, "The cluster did not start this attempt within 3 seconds. "
                           "The image was still being fetched.")
