"""The agent's own promises, whatever the back end. They are tried on the local one."""

import json
import random
import shutil
import time

import pytest

from support.client import pick, refused
from support.pool import run_program
from support.proxy import Proxy
from support.sites.agent import ENDED, until
from support.sites.local import Site, recorded, wait_for_file
from support.times import HOUR, stamp


@pytest.fixture
def pool(make_pool):
    return make_pool(rehearsal=None, policy={"scheduling": {"decline_rest_seconds": 1}})


def test_killing_either_end_at_any_moment_runs_nothing_twice_and_loses_no_second(pool):
    chance = random.Random(6)
    script = """echo $GPUPOOL_ATTEMPT >>ran
                { date +%s.%N; sleep $1; date +%s.%N; } >$GPUPOOL_JOB"""
    with Site(pool) as site:
        agent, jobs = site.agent, []
        for _ in range(24):
            jobs.append(site.submit(script, str(chance.choice([0, 1, 2, 3]))))
            time.sleep(chance.choice([0.002, 0.02, 0.1, 0.6]) * chance.random())
            if chance.random() < 0.3:
                pool.kill()
                pool.start(port=pool.port)
            else:
                agent.kill()
                agent.start()
        jobs = [agent.wait_for(job) for job in jobs]
        agent.until(lambda: not any(agent.state.glob("spool/*.json")))

    charged = [attempt["id"] for job in jobs for attempt in job["attempts"] if attempt["seconds"]]
    assert sorted(site.file("ran").read_text().split()) == sorted(charged)
    assert len(charged) == len(jobs) and {job["state"] for job in jobs} == {"completed"}
    for job in jobs:
        start, end = map(float, site.file(job["id"]).read_text().split())
        assert job["gpu_seconds"] >= end - start - 0.5
    assert pick(pool.quota(), "used_gpu_seconds", "held_gpu_seconds") == (
        sum(job["gpu_seconds"] for job in jobs), 0)


def test_work_is_found_again_when_the_spool_is_lost(pool):
    with Site(pool) as site:
        job, run = site.started("echo once >>ran; " + wait_for_file("go"))
        site.agent.wait_for(job, "running")
        site.agent.kill()
        shutil.rmtree(site.agent.state / "spool")
        site.agent.start()
        site.agent.until(lambda: any(site.agent.state.glob("spool/*.json")))
        site.agent.kill()
        site.file("go").touch()
        seconds = recorded(run)
        shutil.rmtree(site.agent.state / "spool")
        site.agent.start()
        assert pick(site.agent.wait_for(job), "state", "gpu_seconds") == ("completed", seconds)
    assert site.file("ran").read_text() == "once\n"


def test_the_time_limit_holds_with_the_daemon_away_and_the_report_waits(pool):
    with Site(pool) as site:
        job, run = site.started("sleep 100", seconds=3)
        pool.kill()
        assert recorded(run) >= 3
        site.agent.until(lambda: "ended: timed_out" in site.agent.said)
        site.agent.kill()
        pool.start(port=pool.port)
        site.agent.start()
        assert pick(site.agent.wait_for(job), "state", "gpu_seconds") == ("timed_out", 3)


def test_a_preempted_job_that_exits_well_comes_back_to_its_checkpoint(make_pool):
    """The shell that starts the trainer dies of SIGTERM at once, and the trainer takes its time."""
    trainer = ("trap 'sleep 1; echo step 7 >checkpoint; exit 0' TERM; touch training; "
               "while true; do sleep 0.1; done")
    script = """trap 'exit 0' TERM; [ -e checkpoint ] && exec cp checkpoint resumed
                sh -c "$1" & wait"""
    pool = make_pool()
    with Site(pool) as site:
        job, _ = site.started(script, trainer, gpus=8, seconds=10 * HOUR, preemptible=True)
        site.agent.until(site.file("training").exists)
        site.agent.wait_for(job, "running")
        pool.advance(5 * HOUR)
        light = site.submit("true", gpus=8, member=pool.add_team("light"))
        assert site.agent.wait_for(light)["state"] == "completed"
        job = site.agent.wait_for(job)
    assert job["state"] == "completed" and len(job["attempts"]) == 2
    assert site.file("resumed").read_text() == "step 7\n"


def test_more_time_reaches_a_running_job(pool):
    with Site(pool) as site:
        job, _ = site.started("sleep 7", seconds=5)
        site.member.post(f"/v1/jobs/{job['id']}/extend", seconds=60)
        job = site.agent.wait_for(job)
    assert job["state"] == "completed" and job["gpu_seconds"] >= 7


def test_a_cluster_with_no_region_gets_no_job_that_must_stay_in_one(pool):
    with Site(pool) as site:
        with refused(422, "unsatisfiable"):
            site.submit("true", region="south")
        assert "jobs that must stay in one will not come here" in site.agent.check()


def test_a_wrong_clock_is_named_and_nothing_starts(pool):
    info = {**pool.send("GET", "/v1/info").json, "now": stamp(int(time.time()) - 200)}
    with Proxy(pool) as proxy:
        proxy.faults["/v1/info"] = [(200, {}, json.dumps(info).encode())] * 100
        with Site(pool, "--url", proxy.url) as site:
            job = site.submit("touch ran")
            until(lambda: len(proxy.requests("/v1/providers/cloud/clusters/main/attempts")) > 6)
            assert "seconds ahead of the pool's. Set it right" in site.agent.said
            assert "PROBLEM  This machine's clock" in site.agent.check(status=1)
    assert pool.job(job)["state"] not in ENDED and "launching" not in site.agent.said


def test_a_state_directory_serves_one_agent_and_one_cluster(pool):
    def refusal(*more):
        return run_program("gpupool-agent", *site.agent.arguments, *more, home=pool.home,
                           status=1).stderr

    with Site(pool) as site:
        assert "Another agent is using" in refusal()
    assert "belongs to another" in refusal("--cluster", "second")


def test_check_says_what_it_found_and_what_is_wrong_and_changes_nothing(pool):
    site = Site(pool)
    agent, good = site.agent, site.agent.arguments
    with pool.unchanged():
        found = agent.check()
        assert "8 × h100-sxm" in found and "trial job ran" in found and "PROBLEM" not in found
        for options, problem in [(["--fake-gpus", "l4:2"], "no rate for the model l4"),
                                 (["--fake-gpus", "many"], "such as h100-sxm:8"),
                                 (["--key", site.member.key_file], "not one of the provider cloud"),
                                 (["--container-runtime", "no-such"], "no program no-such"),
                                 (["--show", agent.state / "runs"], "Jobs would see"),
                                 (["--network", "some"], "none or host")]:
            agent.arguments = [*good, *options]
            assert problem in agent.check(status=1)


def test_the_final_report_waits_for_the_last_output(pool):
    with Proxy(pool) as proxy, Site(pool, "--url", proxy.url) as site:
        job, run = site.started(wait_for_file("go") + "; echo the end")
        site.agent.wait_for(job, "running")
        site.agent.kill()
        site.file("go").touch()
        recorded(run)
        faults = proxy.faults[f"/v1/attempts/{run.name}/output"] = [(500, {}, b"")] * 2
        site.agent.start()
        assert site.agent.wait_for(job)["state"] == "completed"
        assert site.member.output(job) == b"the end\n" and not faults
