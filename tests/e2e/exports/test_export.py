"""The usage export: one row a charge, enough to redo the sum, and safe in a spreadsheet."""

import csv
import os
import signal
import subprocess
from decimal import Decimal

from support.client import pick, report_of
from support.pool import BIN, PATIENCE_S, environment
from support.times import HOUR

AMOUNTS = ("gpu_seconds", "gross", "subsidy", "payable")


def totals(records, names=AMOUNTS):
    return [sum(Decimal(record[name]) for record in records) for name in names]


def test_a_row_has_all_that_is_needed_to_redo_its_sum(pool, admin, cloud, member):
    job = cloud.run(member.submit(gpus=6, name="first"), 1800)
    [row] = admin.export()
    assert pool.entries()[int(row.pop("entry"))]["type"] == "charge"
    assert row == {
        "period": "2026-03", "kind": "usage", "tenant": "lab", "user": member.id, "job": job["id"],
        "job_name": "first", "attempt": job["attempts"][0]["id"], "provider": "cloud",
        "cluster": "main", "quota": "lab-grant", "fund": "mission", "model": "h100-sxm",
        "instance_type": "H100SXM.2x", "instances": "3", "gpus": "6", "fraction": "",
        "from": "2026-03-02T00:00:00Z", "to": "2026-03-02T00:30:00Z", "seconds": "1800",
        "rate": "306.00", "subsidy_percent": "40", "gpu_seconds": "10800", "gross": "459.00",
        "subsidy": "183.60", "payable": "275.40", "reservation": "", "mends": ""}


def test_an_export_of_nothing_is_its_header(admin):
    [header] = csv.reader(admin.read("/v1/exports/usage").body.decode().splitlines())
    assert {"entry", "period", *AMOUNTS} < set(header)


def test_filters_combine(pool, admin, cloud, member):
    other, rival = pool.add_provider("other"), pool.add_team("rival")
    other.put_cluster()
    first = cloud.run(member.submit(provider="cloud"), HOUR)["id"]
    second = other.run(member.submit(provider="other"), HOUR)["id"]
    pool.move_to("2026-04-10T00:00:00Z")
    third = cloud.run(rival.submit(provider="cloud"), HOUR)["id"]
    for filters, jobs in [({}, [first, second, third]), ({"period": "2026-03"}, [first, second]),
                          ({"tenant": "rival"}, [third]), ({"provider": "cloud"}, [first, third]),
                          ({"period": "2026-03", "provider": "cloud"}, [first]),
                          ({"period": "2026-04", "tenant": "lab"}, [])]:
        assert [row["job"] for row in admin.export(**filters)] == jobs, filters


def test_a_long_export_adds_up_to_the_jobs_the_quota_and_the_ledger(pool, admin, cloud, member):
    attempts = [cloud.start(member.submit(gpus=gpus)) for gpus in (1, 2, 5)]
    pool.advance(HOUR)
    for attempt in attempts:
        cloud.send_reports(*(report_of(attempt, second) for second in range(7, HOUR, 7)),
                           report_of(attempt, 3001, "completed"))
    rows = admin.export()
    assert [int(row["entry"]) for row in rows] == [
        number for number, entry in enumerate(pool.entries()) if entry["type"] == "charge"]
    assert len(rows) == 3 * 515
    assert totals(rows) == [24008, Decimal("1020.34"), Decimal("408.14"), Decimal("612.20")]
    assert totals(rows) == totals(admin.list("/v1/jobs")) == totals(pool.entries("charge"))
    assert totals(rows) == totals([pool.quota()],
                                  ("used_gpu_seconds", "gross", "subsidy_used", "payable"))


def test_a_name_is_read_back_whole(admin, cloud, member):
    names = ['a,"b"|c', "two\nlines", "भाषा मॉडल", "it's; DROP TABLE jobs --",
             "<b>100%s</b>", "a=b+c"]
    for name in names:
        assert cloud.run(member.submit(name=name), 60)["name"] == name
    assert [row["job_name"] for row in admin.export()] == names


def test_a_formula_is_inert_and_a_negative_amount_stays_a_number(pool, admin, cloud, member):
    names = ["=1+1", "+1", "-2.50", "@SUM(A1)", '=HYPERLINK("x","y")']
    for name in names:
        cloud.run(member.submit(name=name), 60)
    assert [row["job_name"] for row in admin.export()] == [f"'{name}" for name in names]

    pool.add_rate("=Formula.1x", "h100-sxm", 1, "150.00")
    attempt = cloud.start(member.submit())
    cloud.report(attempt, 120)
    cloud.report(attempt, 60, "completed")
    assert pick(admin.export()[-1], "instance_type", "seconds", *AMOUNTS) == (
        "'=Formula.1x", "-60", "-60", "-2.50", "-1.00", "-1.50")


def test_a_reader_that_has_gone_ends_the_command_quietly(pool, admin, cloud, member):
    for _ in range(24):  # more than standard output buffers
        cloud.run(member.submit(name="x" * 100), 60)
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [BIN / "gpupool", "--url", pool.url, "--key", admin.key_file, "export", "usage"],
        env=environment(pool.home), stdout=writer, stderr=subprocess.PIPE, timeout=PATIENCE_S)
    os.close(writer)
    assert done.returncode == -signal.SIGPIPE and b"gpupool:" not in done.stderr


def test_filters_that_leave_no_row_earn_a_warning(pool, cloud, member):
    cloud.run(member.submit(), 60)
    for *options, filter, right in [
            ("--tenant", "lab"), ("--format", "jsonl", "--provider", "cloud"),
            ("--by", "job", "--fund", "mission"), ("--output", "usage.csv", "--model", "h100-sxm")]:
        assert "no rows" not in pool.cli("export", "usage", *options, filter, right).stderr
        mistyped = pool.cli("export", "usage", *options, filter, right + "x", user=member)
        assert f"no rows: no charge that you may see matches {filter} {right}x." in mistyped.stderr
        assert "no rows" not in mistyped.stdout
        if filter != "--fund":
            assert right in pool.cli(*mistyped.stderr.split("`")[1].split()[1:], user=member).stdout
