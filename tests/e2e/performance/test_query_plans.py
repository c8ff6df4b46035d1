"""No statement reads more as the pool grows, but for those listed here.

The statements are every literal one in the daemon's program, whether it runs here or not, and those
that it puts together while each role reads each route with each of its parameters."""

import contextlib
import http.client
import itertools
import json
import re
import sqlite3
from urllib.parse import urlencode

import pytest

from support.client import Client
from support.description import OPERATIONS, ROOT, resolve
from support.plans import Planner
from support.pool import BIN, Pool, preloading
from support.registering import register
from support.signing import Key

pytestmark = pytest.mark.xdist_group("query_plans")  # one worker gathers the statements

# For each reason, patterns of the statements that it excuses.
EXCEPTIONS = {
    "A start, and `gpupoold check`, read all that they need once.": [
        "^SELECT id FROM users$", "^SELECT id FROM reservations WHERE ends_at > .* UNION",
        "^SELECT tenant FROM lineage GROUP BY",
        "AND closed_at IS NOT NULL ORDER BY closed_at$", "^SELECT line FROM ledger ORDER BY"],
    "A new policy is held against every tenant and award.": [
        "FROM tenants WHERE category NOT IN", "FROM quotas WHERE loses_idle"],
    "A report or a document adds up totals, never jobs or charges, and needs all that it reads.": [
        "FROM (award_months|provider_months|telemetry_tenants) WHERE period BETWEEN",
        "FROM (work|fleet)_days", "JOIN statement_lines ON provider = p.id AND period BETWEEN",
        r"FROM statement_lines WHERE (subsidy_bp > 0 GROUP|provider = \?1 AND period BETWEEN)",
        "FROM claims c CROSS JOIN statement_lines",
        "^SELECT id FROM quotas WHERE parent IS NULL$", "FROM quotas WHERE fund = f.id"],
    "These are the rows that the request itself has added.": [
        r"^UPDATE jobs SET held_until = .* WHERE id >= \?1", "^UPDATE replies SET status",
        r"FROM rates r .* WHERE \(r.entry > \?2\)"],
    "There are few administrators, reviewers, open applications, or applications of one body.": [
        "WHERE u.role = '(admin|reviewer)'", r"JOIN applications USING \(tenant\) WHERE state =",
        r"FROM applications WHERE (organisation|tenant) = \?1 AND .*is_open"],
    "A registration that expired has had few notices.": ["^DELETE FROM notices WHERE tenant"],
    "When a quota ends or a user is suspended, a tenant's jobs are read a thousand at a time.": [
        "FROM jobs INDEXED BY jobs_by_tenant WHERE .* LIMIT 1000$"],
    "SQLite plans to look for rows that lack this parent, but does so only if it has seen one.": [
        "^INSERT INTO quotas .* ON CONFLICT"],
}
EXCUSED = list(itertools.chain(*EXCEPTIONS.values()))

# What to give each parameter that is no choice. A new one fails the tests until it is here.
VALUES = {
    "at": "2026-03-02T00:00:00Z", "cluster": "main", "end": 9, "entry": 1,
    "failure_factor": 1, "from": "2026-03", "fund": "mission", "gpus": 8, "group": "sweep",
    "instance_type": "H100SXM.1x", "kind": "job_ended", "limit": 1, "mfu": 0.4, "model": "h100-sxm",
    "offset": 0, "old_size": 1, "parameters": "7B", "parent": "lab", "period": "2026-03",
    "provider": "cloud", "quarter": "2026-01", "quota": "lab-grant", "region": "south",
    "reservation": "spring", "scaling": 1, "search": "a", "since": "n1", "size": 9, "start": 1,
    "subject": "j1", "subsidy_percent": 40, "tenant": "lab", "to": "2026-03", "tokens": "1B",
    "type": "charge", "user": "lab-member", "version": 1, "wait": 0, "year": "2025",
    "award": "lab-grant", "category": "academic", "organisation": "lab", "rate": "153",
    "used_in": "2026-03",
}


def stock(pool):
    """Returns a caller for each role, and the ids of the things that paths name."""
    pool.add_rates()
    pool.add_rate("H100SXM.1x", "h100-sxm", 1, "153.00", reserved_1m="134.10")
    pool.add_fund()
    cloud = pool.add_provider("cloud")
    cloud.put_cluster()
    pool.admin.post("/v1/imports/inventory", rows=[dict(
        provider="cloud", cluster="spare", region="south", name="n1", model="h100-sxm", gpus=8)])
    cloud.put(f"{cloud.path}/bids", bids=[{"instance_type": "H100SXM.1x", "on_demand": "150"}])
    member = pool.add_team("lab", 1000, subsidy_percent=40)
    manager = pool.add_user("lab-manager", "manager", tenant="lab")
    job = member.submit(seconds=60, group="sweep")
    cloud.report(cloud.start(job), 600, "completed")
    manager.post("/v1/reservations", id="spring", instance_type="H100SXM.1x", instances=1, months=1)
    application = manager.post(
        "/v1/applications", purpose="Speech", ends_at="2027-01-01T00:00:00Z", subsidy_percent=40,
        lines=[{"instance_type": "H100SXM.1x", "instances": 1, "hours": 1}])
    attempt = cloud.start(member.submit())
    pool.advance(60)
    ids = {"job": job["id"], "application": application["id"], "attempt": attempt["id"],
           "seal": attempt["seal"], "flag": pool.admin.ids("/v1/flags")[0],
           "dispute": member.post("/v1/disputes", job=job["id"], reason="It hung.")["id"]}
    reviewer = pool.add_user("reviewer", "reviewer")
    pool.add_tenant("rival")
    reviewer.post("/v1/interests", tenant="rival", reason="I advise it")
    cloud.post(f"/v1/attempts/{attempt['id']}/telemetry", sampled_seconds=1,
               busy_percent_seconds=0, idle_seconds=0)
    invited = Client(pool, Key())
    manager.post("/v1/invitations", user=member.id, public_key=invited.key.public)
    callers = {"admin": pool.admin, "manager": manager, "member": member, "provider": cloud,
               "reviewer": reviewer, "auditor": pool.add_user("auditor", "auditor"),
               "applicant": register(pool, "newcomer"), "invited": invited, "public": pool.admin}
    return callers, ids


def choices(parameter, known):
    schema = parameter["schema"]
    if schema.get("type") == "boolean":
        return ["true"]
    return schema.get("enum") or [known[parameter["name"]]]


def queries(operation, known):
    """Each value of each parameter, and the parameters all together, in each order."""
    parameters = resolve(operation.get("parameters", []))
    values = {each["name"]: choices(each, known) for each in parameters
              if each["in"] == "query" and each["name"] != "after"}
    required = {each["name"]: known[each["name"]] for each in parameters
                if each.get("required") or each["name"] == "tokens"}  # most estimates need it
    orders = [{"order": order} for order in values.pop("order", [])] or [{}]
    filters = [{}, *({name: value} for name in values for value in values[name]),
               {name: values[name][0] for name in values}]
    return [{**required, **chosen, **order} for chosen in filters for order in orders]


def read(connection, caller, path, query):
    """Other tests hold replies to the description, which would take most of the time here."""
    target = f"{path}?{urlencode(query)}" if query else path
    connection.request("GET", target, headers=caller.sign("GET", target))
    reply = connection.getresponse()
    body = reply.read()
    is_anothers = reply.status == 404 and caller.id != "admin"
    assert reply.status == 200 or is_anothers, (caller.id, target, body)
    if "limit" in query and (after := json.loads(body).get("next")) and "after" not in query:
        read(connection, caller, path, {**query, "after": after})


def read_everything(pool, callers, ids):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", pool.port)) as connection:
        for (method, pattern), operation in OPERATIONS.items():
            if method != "GET":
                continue
            own = {"tenant": "newcomer"} if pattern.startswith("/v1/registrations") else {}
            known = VALUES | ids | own
            for role, query in itertools.product(operation["x-roles"], queries(operation, known)):
                read(connection, callers[role], pattern.format_map(known), query)


def literals(start):
    program = (BIN / "gpupoold").read_bytes()
    texts = (text.decode() for text in re.findall(rb"[ -~]{16,}", program))
    migrations = "".join(file.read_text() for file in ROOT.glob("schema/*.sql")).splitlines()
    return {text for text in texts if re.match(start, text) and "%s" not in text} - {*migrations}


def is_part(literal, statement):
    return " AS lane " in literal and f"({literal})" in statement


@pytest.fixture(scope="module")
def statements(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("plans")
    pool = Pool(scratch / "pool", env={
        **preloading("statement_recorder"), "RECORDED_STATEMENTS": str(scratch / "statements")})
    with contextlib.closing(pool):
        pool.start()
        read_everything(pool, *stock(pool))
    ran = {sql for sql in (scratch / "statements").read_text().split("\0") if " FROM " in sql}

    unread_views = {row for row in literals(r"json_object\(") if not any(row in sql for sql in ran)}
    assert not unread_views

    # A literal that is only a part of a statement counts as a whole one until it is seen in use.
    whole = {sql for sql in literals("(SELECT|INSERT|UPDATE|DELETE|WITH) ")
             if not any(is_part(sql, each) for each in ran)}
    return {" ".join(sql.split()) for sql in ran | whole}


@pytest.fixture
def db():
    with contextlib.closing(sqlite3.connect(":memory:", cached_statements=0)) as db:
        for name in re.findall(r'"(\w+)",', (ROOT / "store/sql_functions.c").read_text()):
            db.create_function(name, -1, str, deterministic=True)
        for migration in sorted(ROOT.glob("schema/*.sql")):
            db.executescript(migration.read_text())
        db.executescript(";".join(literals("CREATE TEMP TABLE")))
        db.execute("PRAGMA foreign_keys = ON")  # their checks are steps of a plan too
        yield db


def scans_of(db, statements):
    planner = Planner(db)
    return {sql: scans for sql in statements if (scans := planner.scans(sql))}


def unexcused(scans):
    return {sql: steps for sql, steps in scans.items() if not re.search("|".join(EXCUSED), sql)}


def test_no_statement_scans_a_table_that_grows(db, statements):
    scans = scans_of(db, statements)
    faults = unexcused(scans)
    assert not faults, "\n\n".join(f"{sql}\n    {steps}" for sql, steps in faults.items())
    assert [stale for stale in EXCUSED if not any(re.search(stale, sql) for sql in scans)] == []


@pytest.mark.parametrize("index", ["jobs_by_state", "notices_by_tenant", "charges_by_job",
                                   "statements_by_provider", "quotas_by_tenant", "timers_due"])
def test_the_loss_of_an_index_would_be_seen(db, statements, index):
    table = index.split("_")[0]
    db.execute(f"DROP INDEX {index}")
    assert unexcused(scans_of(db, [sql for sql in statements if f"FROM {table}" in sql]))


@pytest.mark.parametrize("sql, is_scan", [
    ("SELECT id FROM jobs WHERE tenant = ?1 AND id > ?2 ORDER BY id LIMIT ?3", False),
    ("SELECT id FROM jobs WHERE tenant = ?1 AND id > ?2 ORDER BY id", True),
    ("SELECT id FROM jobs WHERE tenant = ?1 AND name = ?2 ORDER BY id LIMIT ?3", True),
    ("SELECT id FROM jobs WHERE id > ?1 AND instr(name, ?2) ORDER BY id LIMIT ?3", True),
    ("SELECT id FROM jobs j WHERE j.tenant = ?1 ORDER BY name LIMIT ?2", True),
    ("SELECT id FROM jobs WHERE tenant IN (?1, ?2) ORDER BY id LIMIT ?3", True),
    ("SELECT count(*) FROM jobs WHERE tenant = ?1 LIMIT 1", True),
])
def test_a_walk_is_a_scan_unless_its_limit_stops_it(db, sql, is_scan):
    assert bool(Planner(db).scans(sql)) == is_scan
