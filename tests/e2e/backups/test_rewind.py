"""What the real CLI and agent make of a pool that is restored to an earlier point."""

import json
import os
import socket
import time

import pytest

from support.client import pick, refused
from support.pool import PATIENCE_S
from support.sites.local import Site, is_supervised, wait_for_file
from support.times import DAY


@pytest.fixture
def pool(make_pool):
    return make_pool(rehearsal=None)


def hang_up_on_next(server):
    with server.accept()[0] as caller:
        return caller.recv(100)


def rewind(pool, backup, agent=None):
    """A running agent is left to notice the outage, or else it would catch up only in a minute."""
    pool.kill()
    if agent:
        with socket.create_server(("127.0.0.1", pool.port)) as absent:
            absent.settimeout(PATIENCE_S)
            while b"GET /v1/info" not in hang_up_on_next(absent):
                pass
    pool.gpupoold("restore", backup, "--data", pool.directory, "--replace")
    pool.start(port=pool.port)


def test_the_cli_stops_until_told_and_a_retry_is_applied_once(pool, member):
    def submit():
        body = dict(model="h100-sxm", gpus=1, time_limit_seconds=60, command=["train"])
        return member.send("POST", "/v1/jobs", body, nonce="one-nonce-for-all").ok().json["id"]

    backup = pool.back_up()
    assert submit() in pool.cli("job", "list", user=member).stdout
    rewind(pool, backup)
    with pool.unchanged():
        assert "restored from a backup" in pool.cli("job", "list", user=member, status=1).stderr
    pool.cli("ledger", "accept", "--ledger-key", pool.ledger_key, user=member)
    assert pool.cli_json("job", "list", user=member)["items"] == []
    assert [submit()] == [submit()] == member.ids("/v1/jobs")


def test_an_id_that_is_given_out_again_is_not_taken_for_the_old_attempt(pool):
    with Site(pool) as site:
        agent, other = site.agent, pool.add_team("other")
        backup = pool.back_up()
        other.post(f"/v1/users/{other.id}/confirm-jobs")  # one entry, as the restore will be
        old, run = site.started("while sleep 0.1; do echo private; done", gpus=8)
        agent.wait_for(old, "running")
        old_attempt = agent.provider.attempt(old)
        agent.kill()
        rewind(pool, backup)

        new = site.submit("echo $GPUPOOL_ATTEMPT", gpus=8, member=other)
        agent.until(agent.provider.attempts)
        attempt = agent.provider.attempt(new)
        assert (new["id"], attempt["id"]) == (old["id"], old_attempt["id"])
        path, seal = f"/v1/attempts/{attempt['id']}", old_attempt["seal"]
        for feed in [lambda: agent.provider.get(f"{path}/secrets", seal=seal),
                     lambda: agent.provider.post(f"{path}/output", offset=0, data="", seal=seal),
                     lambda: agent.provider.post(f"{path}/telemetry", sampled_seconds=0, seal=seal,
                                                 busy_percent_seconds=0, idle_seconds=0)]:
            with refused(404, field="seal"):
                feed()

        agent.start()
        new = agent.wait_for(new)
        assert new["state"] == "completed" and len(new["attempts"]) == 1
        assert other.output(new) == f"{attempt['id']}\n".encode() and not is_supervised(run)
    [rejected] = agent.state.glob("spool/*.rejected")
    assert pick(json.loads(rejected.read_text())["attempt"], "tenant", "seal") == ("lab", seal)
    assert pool.quota()["used_gpu_seconds"] == 0


def test_the_agent_tells_again_what_the_pool_forgot_and_runs_nothing_twice(pool):
    with Site(pool) as site:
        agent = site.agent
        agent.kill()
        ending = site.submit("echo once >>ran; sleep 1")
        going = site.submit("echo once >>ran; " + wait_for_file("go"))
        agent.wait_for(going, "assigned")
        backup = pool.back_up()
        agent.start()
        ended = agent.wait_for(ending)
        started_at = agent.wait_for(going, "running")["started_at"]

        rewind(pool, backup, agent)
        assert pick(agent.wait_for(ending), "state", "gpu_seconds", "gross") == (
            "completed", ended["gpu_seconds"], ended["gross"])
        assert pick(agent.wait_for(going, "running"), "state", "started_at") == (
            "running", started_at)
        site.file("go").touch()
        assert agent.wait_for(going)["state"] == "completed"
        assert site.file("ran").read_text() == "once\n" * 2

        agent.until(lambda: not any(agent.state.glob("spool/*.json")))
        agent.kill()
        stale, recent = agent.state.glob("spool/*.done")
        os.utime(stale, (0, time.time() - 4 * DAY))
        agent.start()
        agent.until(lambda: not stale.exists())
        assert recent.exists()


def test_a_cluster_that_the_pool_forgot_is_published_again(pool):
    site, backup = Site(pool), pool.back_up()
    with site:
        site.agent.until(lambda: "Published" in site.agent.said)
        rewind(pool, backup, site.agent)
        site.agent.until(lambda: site.agent.provider.ids("/v1/providers/cloud/clusters"))
        assert site.agent.wait_for(site.submit("true"))["state"] == "completed"


def test_the_agents_records_of_forgotten_work_become_flags_once(pool):
    with Site(pool) as site:
        agent = site.agent
        agent.until(lambda: "Published" in agent.said)
        backup = pool.back_up()
        ended = agent.wait_for(site.submit("sleep 1"))
        going = site.submit("sleep 1; touch begun; " + wait_for_file("never"))
        agent.until(site.file("begun").exists)
        agent.wait_for(going, "running")

        rewind(pool, backup, agent)
        agent.until(lambda: len(pool.admin.list("/v1/flags")) == 2)
        rewind(pool, backup, agent)
        agent.until(lambda: len(pool.admin.list("/v1/flags")) == 2)
        agent.kill()
        agent.start()
        assert agent.wait_for(site.submit("true"))["state"] == "completed"
    first, second = pool.admin.list("/v1/flags")
    assert pick(first, "kind", "seconds", "gross") == (
        "forgotten", ended["seconds"], ended["gross"])
    assert second["kind"] == "forgotten" and second["seconds"] >= 1


def test_the_agent_recalls_after_a_second_restore_what_the_first_lost(pool):
    with Site(pool) as site:
        agent = site.agent
        agent.until(lambda: "Published" in agent.said)
        backup = pool.back_up()
        agent.wait_for(site.submit("sleep 1"))
        agent.kill()

        rewind(pool, backup)
        pool.add_team("later")
        rewind(pool, pool.back_up())
        agent.start()
        agent.until(lambda: pool.admin.list("/v1/flags"))
