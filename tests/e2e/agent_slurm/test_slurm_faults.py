"""What goes wrong on a real Slurm: the tenant is told why, and pays nothing for the site's part."""

import time

import pytest

from support.sites.agent import STRICT_UMASK
from support.sites.attempts import outcomes
from support.times import epoch

pytestmark = pytest.mark.xdist_group("slurm-faults")


def test_an_attempt_that_waits_behind_another_customer_is_declined(site, slurm):
    other = slurm("sbatch", "--parsable", "-p", "other", "--gres=gpu:8", "-o", "/dev/null",
                  "--wrap", "sleep 100", user="bin").strip()
    with site.agent("--partition", "other") as agent:
        agent.until(lambda: slurm("squeue", "-h", "-t", "running", "-j", other))
        job = site.submit("true")
        agent.until(lambda: "Resources" in slurm("squeue", "-h", "-o", "%r"))
        agent.kill()
        agent.arguments += ["--start-within", 1]
        agent.start()
        agent.until(lambda: "ended: declined" in agent.said)
        agent.wait_for(job, "queued")
    assert slurm("squeue", "-h", "-o", "%A").split() == [other]
    slurm("scancel", other)
    assert site.pool.job(job)["gpu_seconds"] == 0 and not site.wrote(job)
    assert "(Resources). Other work has the nodes" in site.logs(job)


def test_a_slow_start_is_free_and_a_job_sees_an_ordinary_environment(site, slurm):
    booted = slurm.directory / "booted"
    agent = site.agent("--partition", "pool")
    agent.program = [*STRICT_UMASK, *agent.program]
    with site.hook("PrologSlurmctld", f"until [ -e {booted} ]; do sleep 0.1; done"), agent:
        job = site.submit("env; echo umask=$(umask)", gpus=8)
        agent.until(lambda: slurm("squeue", "-h", "-t", "configuring"))
        agent.until(lambda: any(int(seconds) > 2 for seconds in slurm(
            "sacct", "-nXa", "--state=running", "-o", "ElapsedRaw").split()))
        assert site.pool.job(job)["started_at"] is None
        booted.touch()
        ended = agent.wait_for(job)
    assert ended["state"] == "completed"
    assert epoch(ended["attempts"][0]["started_at"]) == site.step_start(job)
    assert ended["gpu_seconds"] == 8 * max(
        1, int(site.record(job, "End")[0]) - site.step_start(job))

    variables = dict(line.split("=", 1) for line in site.logs(job).splitlines())
    assert {name for name in variables if "SLURM" in name} == {"SLURM_JOB_ID", "SLURM_CONF"}
    assert variables.items() >= {"USER": "daemon", "HOME": str(site.workspace), "umask": "0022",
                                 "PYTHONUNBUFFERED": "1", "GPUPOOL_GPUS": "8"}.items()


# Fetches an image once, as a runtime with a cache does. The image's name says how that goes.
RUNTIME = """
image=$1; shift
case $image in
absent) echo "FATAL: GET https://registry/v2/absent: MANIFEST_UNKNOWN: manifest unknown"; exit 255;;
unreachable) echo "FATAL: proxy http://site:hunter2@proxy: connection refused"; exit 255;;
esac
if [ ! -e "$image.$SLURMD_NODENAME" ]; then
    echo "gpus=$SLURM_STEP_GPUS" >>fetches
    until [ -e "$image.arrived" ]; do sleep 0.1; done
    touch "$image.$SLURMD_NODENAME"
fi
exec "$@"
"""


@pytest.fixture
def with_images(slurm):
    (slurm.directory / "fetcher").write_text(RUNTIME)
    return "--partition", "pool", "--image-command", f"sh {slurm.directory}/fetcher {{image}}"


@pytest.mark.parametrize("gpus", [16, 12])
def test_an_image_is_fetched_for_free_and_with_no_gpus(site, slurm, with_images, gpus):
    fetches = site.workspace / "fetches"
    with site.agent(*with_images) as agent:
        job = site.submit("echo $GPUPOOL_GPUS >>$GPUPOOL_JOB.gpus", gpus=gpus, image="large")
        agent.until(lambda: fetches.exists() and len(fetches.read_text().split()) == 2)
        agent.until(lambda: any(int(seconds) > 2 for seconds in slurm(
            "sacct", "-nXa", "--state=running", "-o", "ElapsedRaw").split()))
        assert site.pool.job(job)["started_at"] is None
        arrived = int(time.time())
        (site.workspace / "large.arrived").touch()
        ended = agent.wait_for(job)
    assert ended["state"] == "completed" and fetches.read_text().split() == ["gpus="] * 2
    assert sum(map(int, site.wrote(job, ".gpus"))) == gpus
    end, limit = map(int, site.record(job, "End", "TimelimitRaw"))
    assert 0 < ended["gpu_seconds"] <= gpus * max(1, end - arrived)
    assert limit * 60 >= job["time_limit_seconds"] + 300


@pytest.mark.parametrize("image, outcome, words", [
    ("absent", "failed", "manifest unknown"), ("unreachable", "declined", "connection refused"),
    ("endless", "declined", "still being fetched")])
def test_an_image_that_does_not_come_costs_nothing(site, with_images, image, outcome, words):
    with site.agent(*with_images) as agent:
        job = site.submit("true", image=image)
        if image == "endless":
            agent.until((site.workspace / "fetches").exists)
            agent.kill()
            agent.arguments += ["--start-within", 1]
            agent.start()
        assert agent.until(lambda: outcomes(site.pool, job)) == [outcome], agent.said
    said = site.logs(job)
    assert words in said and "hunter2" not in said and site.pool.job(job)["gpu_seconds"] == 0


# Slurm runs the first node's Prolog before the batch script, and another's before its first step.
@pytest.mark.parametrize("node", ["gpu1", "gpu2"])
def test_a_prolog_that_fails_costs_nothing_and_the_job_is_queued_again(site, slurm, node):
    with site.hook("Prolog", f'[ "$SLURMD_NODENAME" != {node} ]'), site.agent(
            "--partition", "pool") as agent:
        try:
            job = site.submit("true", gpus=16)
            assert agent.until(lambda: outcomes(site.pool, job))[0] == "declined"
            assert "Prolog" in site.logs(job)
            site.member.cancel(job)
            ended = agent.wait_for(job)
            agent.until(lambda: not slurm("squeue", "-h"))
        finally:
            slurm("scontrol", "update", f"nodename={node}", "state=resume")
    assert ended["gpu_seconds"] == 0 and not site.wrote(job)


def test_a_job_is_told_that_it_ran_out_of_memory(site, slurm):
    if not (slurm.directory / "small").exists():
        pytest.skip("holding a job to its memory needs cgroups of version 1")
    with site.agent("--partition", "small") as agent:
        job = site.submit("dd if=/dev/zero of=/dev/null bs=300M count=1")
        assert agent.wait_for(job)["state"] == "failed"
    assert "more than its GPUs' share of the node's memory" in site.logs(job)


def test_the_sites_limits_are_met_or_named(make_site, slurm):
    def declined(gpus):
        with site.agent(*options) as agent:
            job = site.submit("true", gpus=gpus)
            assert agent.until(lambda: outcomes(site.pool, job))[0] == "declined"
            site.member.cancel(job)
            assert agent.wait_for(job)["gpu_seconds"] == 0
        return site.logs(job)

    site = make_site(policy={"scheduling": {"decline_rest_seconds": 1}})
    options = ["--partition", "tight", "--qos", "modest"]
    slurm("scontrol", "create", "partitionname=tight", "nodes=gpu1", "MaxCPUsPerNode=32",
          "MaxMemPerCPU=500")
    slurm("sacctmgr", "-i", "add", "qos", "modest", "MaxTRESPerUser=gres/gpu=4")
    said = site.agent(*options).check(status=1)
    assert "The QOS modest is not granted to daemon" in said
    assert "the QOS modest has MaxTRESPerUser=gres/gpu=4, which is too little for 8 GPUs" in said
    assert "MaxCPUsPerNode with MaxMemPerCPU leaves each GPU of gpu1 with 4 CPUs and 2000" in said
    assert "has not granted the pool's QOS" in declined(gpus=1)
    assert "MaxTRESPerUser=gres/gpu=4" in declined(gpus=8)

    with site.agent("--partition", "tight") as agent:
        job = site.submit("true", gpus=8)
        assert agent.until(lambda: outcomes(site.pool, job)) == ["completed"], agent.said
    assert "cpu=32,gres/gpu=8,mem=16000M" in site.record(job, "AllocTRES")[0]

    slurm("scontrol", "update", "partitionname=tight", "AllowQos=modest")
    others = slurm.directory / "others.csv"
    others.write_text("tenant,user\nother,bin\n")
    said = site.agent("--partition", "tight", "--user-map", others, "--user-pattern", "dae{tenant}",
                      "--dcgm-url", "file://{host}/absent").check(status=1)
    assert "mon runs as daemon" in said and "tight does not take the QOS normal" in said, said
    assert "No dcgm-exporter answers for the node gpu1" in said
