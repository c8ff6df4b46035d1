"""What earlier versions wrote still opens, and says the same. See tests/fixtures/README.md."""

import json
import shutil
from decimal import Decimal

import pytest

from support.agent import Agent
from support.client import Client, Provider, pick
from support.description import ROOT
from support.directory import run_sql
from support.local import need_sandbox
from support.pool import NEXT_DAEMON
from support.signing import Key
from support.times import HOUR

FIXTURES = ROOT / "tests/fixtures"


@pytest.fixture(params=sorted(path.name for path in FIXTURES.glob("format-*")))
def fixture(request, tmp_path):
    """A copy, with the modes that git does not keep."""
    copy = shutil.copytree(FIXTURES / request.param, tmp_path / "fixture")
    for key in [*copy.rglob("*.pem"), copy / "pool/ledger.key"]:
        key.chmod(0o600)
    return copy


def client(pool, fixture, id):
    return pool.admin if id == "admin" else Client(pool, Key(fixture / f"keys/{id}.pem"), id)


def provider(pool, fixture, id):
    return Provider(pool, Key(fixture / f"keys/{id}-agent.pem"), f"{id}-agent", id)


def job_named(pool, name):
    [job] = [job for job in pool.admin.list("/v1/jobs") if job["name"] == name]
    return job


def without_additions(new, old):
    """A later version may add fields to a reply."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {name: without_additions(new[name], old[name]) for name in old if name in new}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return [without_additions(*pair) for pair in zip(new, old)]
    return new


def verify(pool, bundle, fixture, *options):
    pool.cli("audit", "verify", bundle, "--ledger-key", pool.ledger_key, "--pool", pool.id,
             "--since", fixture / "bundle/checkpoint", *options, user=None)


def test_the_present_format_has_a_fixture(pool):
    [(number,)] = run_sql(pool.directory, "PRAGMA user_version")
    assert (FIXTURES / f"format-{number}").is_dir(), "run tests/fixtures/make"


@pytest.mark.parametrize("upgraded", [False, True])
def test_an_old_pool_gives_the_same_figures_and_goes_on(make_pool, fixture, upgraded):
    pool = make_pool(copy_of=fixture / "pool")
    if upgraded:
        pool.stop()
        pool.program = NEXT_DAEMON
        pool.gpupoold("restore", fixture / "pool", "--data", pool.directory, "--replace")
        pool.start()
    assert pool.checkpoint() == (fixture / "bundle/checkpoint").read_text()
    assert pool.leaves() == (fixture / "bundle/entries.jsonl").read_bytes().split(b"\n")[:-1]
    for user, replies in json.loads((fixture / "figures.json").read_text()).items():
        for path, old in replies.items():
            assert without_additions(client(pool, fixture, user).get(path), old) == old, path

    member, cloud = client(pool, fixture, "lab-member"), provider(pool, fixture, "cloud")
    before, attempt = pool.quota(), cloud.attempt(job_named(pool, "running"))
    assert cloud.get(f"/v1/attempts/{attempt['id']}/secrets")["secrets"] == {
        "TOKEN": "not-a-real-token"}
    assert cloud.report(attempt, HOUR, "completed", seal=attempt["seal"]) == "accepted"
    cloud.run(member.submit(provider="cloud"), HOUR)
    assert Decimal(pool.quota()["gross"]) - Decimal(before["gross"]) == 2 * 153
    pool.admin.post("/v1/months/2026-04/close")
    pool.cli("audit", "export", "bundle")
    verify(pool, "bundle", fixture, "--receipt", fixture / "documents/receipt.json")


def test_an_old_backup_bundle_and_documents_verify(make_pool, fixture):
    pool, documents = make_pool(copy_of=fixture / "pool"), fixture / "documents"
    pool.check(fixture / "pool")
    pool.gpupoold("restore", fixture / "pool", "--data", "restored")
    pool.cli("receipt", "verify", documents / "receipt.json", "--ledger-key", pool.ledger_key,
             user=None)
    verify(pool, fixture / "bundle", fixture, "--export", documents / "usage.csv", "--unfiltered")
    for name in ("statement", "claim", "year"):
        verify(pool, fixture / "bundle", fixture, "--statement", documents / f"{name}.json")


def test_an_old_spools_report_is_sent(make_pool, fixture):
    need_sandbox()
    pool = make_pool(copy_of=fixture / "pool")
    [record] = [json.loads(path.read_text()) for path in fixture.glob("agent/spool/*.json")]
    pool.advance(60)
    with Agent(pool, provider(pool, fixture, "campus"), "local", "--fake-gpus", "h100-sxm:1",
               "--first-uid", 60600, state=fixture / "agent") as agent:
        job = agent.wait_for(job_named(pool, "unreported"))
    assert pick(job, "state", "gpu_seconds") == (
        "completed", record["through"] - record["started_at"])
