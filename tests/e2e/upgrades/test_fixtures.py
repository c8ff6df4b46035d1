"""What earlier versions wrote still opens, and says the same. See tests/fixtures/README.md."""

import json
import re
import shutil
import subprocess
from decimal import Decimal
from hashlib import sha256

import pytest

from support import vocabulary
from support.client import Client, Provider, pick
from support.description import ROOT
from support.directory import contents, format_of, run_sql
from support.pool import NEXT_DAEMON, PATIENCE_S, run_program
from support.signing import Key
from support.sites.agent import Agent
from support.sites.local import need_sandbox
from support.times import HOUR

FIXTURES = ROOT / "tests/fixtures"
ALL = sorted(path.name for path in FIXTURES.glob("format-*"))
FULL = [name for name in ALL if name != "format-1"]


@pytest.fixture(params=ALL)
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


def leaves(fixture):
    return (fixture / "bundle/entries.jsonl").read_bytes().split(b"\n")[:-1]


def ledger_key(fixture):
    return json.loads(leaves(fixture)[0])["ledger_key"]


def verify(bundle, fixture, *options):
    pool_id = sha256(b"\0" + leaves(fixture)[0]).hexdigest()
    run_program("gpupool", "audit", "verify", bundle, "--ledger-key", ledger_key(fixture),
                "--pool", pool_id, "--since", fixture / "bundle/checkpoint", *options,
                home=fixture.parent)


def at_newest_checkpoint(document, fixture, pool):
    """A document that follows the books carries their checkpoint, which an upgrade moves on. A
    closed month's statement carries an earlier one, and is returned as it is."""
    _, old_size, old_root, _, old_signature = (
        fixture / "bundle/checkpoint").read_text().splitlines()
    _, size, root, _, signature = pool.checkpoint().splitlines()
    if old_root not in document:
        return document
    document = document.replace(old_root, root).replace(old_signature, signature)
    return re.sub(rf"(ledger_size\W+|in the ledger</dt><dd>|\n|\\n){old_size}\b", rf"\g<1>{size}",
                  document)


def make_fixture(folder):
    return subprocess.run([FIXTURES / "make", folder], capture_output=True, text=True,
                          timeout=PATIENCE_S)


def test_every_format_before_the_present_one_has_a_full_fixture(pool):
    formats = {int(name.split("-")[1]) for name in FULL}
    assert formats >= {1, *range(1, format_of(pool.directory))}


@pytest.mark.parametrize("fixture", FULL, indirect=True)
def test_a_fixture_has_all_that_its_release_could_record(fixture):
    entries = [json.loads(leaf) for leaf in leaves(fixture)]
    notices = [{"kind": kind} for kind, in run_sql(fixture / "pool", "SELECT kind FROM notices")]
    used = vocabulary.used(entries, notices)
    released = json.loads((fixture / "vocabulary.json").read_text())
    assert {what: sorted(names) for what, names in used.items()} == released
    assert len(used["writes"]) >= 56 and len(used["timers"]) >= 11

    charges = [entry for entry in entries if entry["type"] == "charge"]
    assert any("mends" in charge for charge in charges)
    assert any(charge["kind"] == "refund" and "job" not in charge for charge in charges)
    assert any(0 < charge["gpu_seconds"] < charge["seconds"] for charge in charges)


def test_the_next_fixture_would_be_as_full_and_none_is_overwritten(tmp_path):
    need_sandbox()
    made = make_fixture(tmp_path / "next")
    assert made.returncode == 0, made.stderr
    before = contents(tmp_path / "next")
    again = make_fixture(tmp_path / "next")
    assert again.returncode == 1 and "never made again" in again.stderr
    assert contents(tmp_path / "next") == before


@pytest.mark.parametrize("upgraded", [False, True])
def test_an_old_pool_gives_the_same_figures_and_goes_on(make_pool, fixture, upgraded):
    pool = make_pool(copy_of=fixture / "pool")
    if upgraded:
        pool.stop()
        pool.program = NEXT_DAEMON
        pool.gpupoold("restore", fixture / "pool", "--data", pool.directory, "--replace")
        pool.start()
    old_leaves, new_leaves = leaves(fixture), pool.leaves()
    assert new_leaves[:len(old_leaves)] == old_leaves
    added = [json.loads(leaf) for leaf in new_leaves[len(old_leaves):]]
    assert [entry["type"] for entry in added if "cause" not in entry] in ([], ["upgrade"])
    assert added or pool.checkpoint() == (fixture / "bundle/checkpoint").read_text()
    for user, replies in json.loads((fixture / "figures.json").read_text()).items():
        for path, old in replies.items():
            old = json.loads(at_newest_checkpoint(json.dumps(old, ensure_ascii=False), fixture,
                                                  pool))
            assert without_additions(client(pool, fixture, user).get(path), old) == old, path

    member, cloud = client(pool, fixture, "lab-member"), provider(pool, fixture, "cloud")
    before, attempt = pool.quota(), cloud.attempt(job_named(pool, "running"))
    assert cloud.get(f"/v1/attempts/{attempt['id']}/secrets")["secrets"] == {
        "TOKEN": "not-a-real-token"}
    assert cloud.report(attempt, HOUR, "completed", seal=attempt["seal"]) == "accepted"
    cloud.run(member.submit(provider="cloud"), HOUR)
    assert Decimal(pool.quota()["gross"]) - Decimal(before["gross"]) == 2 * 153
    month = next(month for month in pool.admin.list("/v1/months") if month["state"] == "ended")
    pool.admin.post(f"/v1/months/{month['period']}/close")
    pool.cli("audit", "export", "bundle")
    verify(pool.home / "bundle", fixture, "--receipt", fixture / "documents/receipt.json")


@pytest.mark.parametrize("fixture", FULL, indirect=True)
def test_an_old_pool_gives_its_documents_and_exports_byte_for_byte(make_pool, fixture):
    pool = make_pool(copy_of=fixture / "pool")
    for name, target in json.loads((fixture / "downloads.json").read_text()).items():
        old = (fixture / "documents" / name).read_bytes().decode()
        assert pool.admin.read(target).body.decode() == at_newest_checkpoint(old, fixture, pool)


@pytest.mark.parametrize("fixture", FULL[:1], indirect=True)
def test_a_provider_reads_no_dispute_that_was_not_written_for_it(make_pool, fixture):
    pool = make_pool(copy_of=fixture / "pool")
    cloud = provider(pool, fixture, "cloud")
    disputes = cloud.list("/v1/disputes")
    assert {(dispute["reason"], dispute["answer"]) for dispute in disputes} == {(None, None)}
    words = pool.admin.get(f"/v1/disputes/{disputes[0]['id']}")["reason"]
    assert cloud.list("/v1/disputes", search=words) == []


def test_an_old_backup_is_checked_and_restored_offline(fixture, tmp_path):
    before = contents(fixture / "pool")
    run_program("gpupoold", "check", "--data", fixture / "pool", home=tmp_path)
    run_program("gpupoold", "restore", fixture / "pool", "--data", "restored", home=tmp_path)
    run_program("gpupoold", "check", "--data", "restored", home=tmp_path)
    assert contents(fixture / "pool")["pool.db"] == before["pool.db"]


def test_old_receipts_documents_and_exports_verify_offline(fixture, tmp_path):
    """The verifier reads no JSON Lines."""
    files = [file for file in (fixture / "documents").iterdir() if file.suffix != ".jsonl"]
    assert len(files) >= 5
    for file in files:
        if file.name.startswith("receipt"):
            run_program("gpupool", "receipt", "verify", file, "--ledger-key", ledger_key(fixture),
                        home=tmp_path)
            options = ["--receipt", file]
        elif period := re.match(r"usage-(\d+-\d+)", file.name):
            options = ["--export", file, "--period", period[1]]
        elif file.name == "usage.csv":
            options = ["--export", file, "--unfiltered"]
        else:
            options = ["--statement", file]
        verify(fixture / "bundle", fixture, *options)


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
