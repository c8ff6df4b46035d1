"""Sheets that could be taken for something else, and imports that could do what nobody saw."""

import json
import re

import pytest

from support.client import pick
from support.pool import run_program
from support.terminal import terminal

QUOTAS = "id,tenant,gpu_hours,ends_at"
RATES = "instance_type,model,gpus,on_demand"


def load(pool, noun, content, *options, status=0):
    file = pool.home / "sheet.csv"
    file.write_bytes(content.encode() if isinstance(content, str) else content)
    return pool.cli(noun, "import", file.name, *options, status=status)


def quotas(*ids):
    return QUOTAS + "".join(f"\n{id},lab,10,2027-01-01" for id in ids)


def test_an_id_that_a_spreadsheet_has_changed_adds_nothing(pool, admin):
    pool.add_tenant("lab")
    changed = {"00731": "731", "42": "0042", "1.10": "1.1", "12e3": "12000", "2026-03": "Mar-26",
               "4-5": "04-May", "2026-04-01": "01-04-2026"}
    load(pool, "quota", quotas(*changed))
    load(pool, "tenant", "id,name,category\n007,Bond,msme")
    pool.add_provider("cloud")
    nodes = "provider,cluster,region,name,model,gpus\ncloud,{},south,{},l4,8"
    load(pool, "rates", RATES + "\nL4.1x,l4,1,45")
    load(pool, "inventory", nodes.format("01", "001"))
    with pool.unchanged():
        for old, new in changed.items():
            said = load(pool, "quota", quotas(new), status=1).stderr
            assert f"line 2: id: `{new.lower()}` is new, but resembles `{old}`" in said
        long = quotas(*[f"q{n}" for n in range(300)], "731")
        assert "line 302" in load(pool, "quota", long, status=1).stderr
        assert "`007`" in load(pool, "tenant", "id,name,category\n7,Bond,msme", status=1).stderr
        assert "`01`" in load(pool, "inventory", nodes.format("1", "1"), status=1).stderr
        assert "`001`" in load(pool, "inventory", nodes.format("01", "1"), status=1).stderr
        assert "1 unchanged" in load(pool, "quota", quotas("'00731")).stdout
    assert "2 added" in load(pool, "quota", quotas("731", "00731", "7310")).stdout


def test_exports_for_spreadsheets_guard_such_ids_and_still_verify(pool, admin, cloud):
    cloud.run(pool.add_team("00731").submit(), 60)
    pool.cli("audit", "export", "bundle")
    for by in "charge", "job", "tenant":
        assert b",00731," in admin.read("/v1/exports/usage", by=by).body
        pool.cli("export", "usage", "--spreadsheet", "--by", by, "--output", "usage.csv")
        assert b",\"'00731\"," in (pool.home / "usage.csv").read_bytes()
        pool.cli("audit", "verify", "bundle", "--ledger-key", pool.ledger_key,
                 "--export", "usage.csv")
    named = admin.read("/v1/exports/usage", period="2026-03", tenant="00731", by="job")
    assert "usage-2026-03-tenant-00731-by-job.csv" in named.headers["Content-Disposition"]


def test_what_could_be_misread_is_refused_with_its_cause(pool):
    with pool.unchanged():
        for noun, content, said in [
                ("quota", QUOTAS + ",subsidy_cap,,\nq,lab,1,2027-01-01,3,00,000", "no heading"),
                ("rates", RATES + ",,\nX,l4,1,1,300.00,", 'line 2: the cell "300.00" has no head'),
                ("rates", RATES + ",reserved_1m\nX,l4,1,1,300.00,", "line 2: 1,300.00 may be one"),
                ("rates", RATES + ",reserved_1m\nX,l4,1,2,000", "line 2: 2,000 may be one"),
                ("rates", RATES + ",remarks\nX,l4,1,1,300.00", "line 2: 1,300.00 may be one"),
                ("rates", RATES + "\nX,l4,1,5\nTotal,,1,5", "line 3: this looks like a row of tot"),
                ("rates", RATES + "\nX,l4,1,5\n,,1,5", "line 3: this looks like a row of totals"),
                ("rates", RATES + ",For 1 month\nX,l4,1,5,4", "looks like reserved_1m"),
                ("quota", "id,Subsidy cap (₹)\nq,5", "looks like subsidy_"),
                ("quota", "id,Approved subsidy\nq,5", "looks like subsidy_"),
                ("quota", "id,Start date\nq,2026-04-01", "looks like starts_at"),
                ("quota", "id,Hours\nq,5", "looks like gpu_hours"),
                ("rates", b"PK\3\4\x14\0", 'is a workbook'),
                ("rates", b"\xd0\xcf\x11\xe0\xa1\xb1", 'save the sheet as "CSV UTF-8"')]:
            assert said in load(pool, noun, content, status=1).stderr


def test_words_and_headings_are_read_as_they_are_shown(pool, admin):
    pool.add_fund()
    load(pool, "tenant", b",Id,Name,Category,Remarks\n0,lab,Lab,Early startup,caf\xe9\n")
    assert admin.get("/v1/tenants/lab")["category"] == "early-startup"
    for id, heading in ("a", "Subsidy %"), ("b", "Subsidy (%)"):
        load(pool, "quota", f"{QUOTAS},{heading},Subsidy cap,Fund\n"
             f"{id},lab,100,2027-01-01,40,500.00,mission")
        assert pick(pool.quota(id), "subsidy_percent", "subsidy_cap") == (40, "500.00")
    shown = load(pool, "rates", RATES + ",1 month\nX,l4,1,153,134.10", "--from",
                 "2026-05-01T00:00:00+0000")
    assert "2026-05-01 05:30" in shown.stdout and "reserved_1m ₹134.10" in shown.stdout


def test_a_bills_total_is_not_a_line_of_it(pool, member):
    (pool.home / "bill.csv").write_text("description,amount\nStorage,100\nTotal:,100\n")
    assert "line 3: this looks like a row of totals" in pool.cli(
        "application", "submit", "--purpose=T", "--ends=2027-04-01", "--bill=bill.csv",
        user=member, status=1).stderr


def test_an_encoding_is_named_and_never_guessed(pool, admin):
    text = "id,name,category\r\nhill,St Anne’s College,academic\r\n"
    said = load(pool, "tenant", text.encode("cp1252"), status=1).stderr
    assert "line 2: this is not UTF-8" in said and "--encoding" in said
    for name in "klingon", "ascii//IGNORE":
        assert "no encoding" in load(pool, "tenant", text, "--encoding", name, status=1).stderr
    load(pool, "tenant", text.encode("cp1252"), "--encoding", "windows-1252")
    assert admin.get("/v1/tenants/hill")["name"] == "St Anne’s College"
    with pool.unchanged():
        load(pool, "tenant", text.encode("utf-16-le"), "--encoding", "utf-16le")
        load(pool, "tenant", text.encode("utf-8-sig"), "--encoding", "windows-1252")
        (pool.home / "t.csv").write_bytes(text.encode("cp1252"))
        assert "Anne’s" in pool.cli("sheet", "read", "t.csv", "--kind=tenants",
                                    "--encoding=cp1252").stdout

    (pool.home / "policy.json").write_bytes('{"name": "Café"}'.encode("cp1252"))
    assert "--encoding" in pool.cli("policy", "set", "policy.json", status=1).stderr
    pool.cli("policy", "set", "policy.json", "--encoding", "cp1252")
    assert admin.get("/v1/policy")["name"] == "Café"
    run_program("gpupoold", "init", "--data=other", "--policy=policy.json", "--encoding=cp1252",
                home=pool.home)


def test_an_import_can_be_held_to_its_dry_run(pool, admin, member):
    sheet = "id,gpu_hours\nlab-grant,3000"

    def digest():
        return re.search(r"--seen (\w+)", load(pool, "quota", sheet, "--dry-run").stdout)[1]

    old = digest()
    admin.patch("/v1/quotas/lab-grant", gpu_hours=9000)
    with pool.unchanged():
        assert "Nothing was done" in load(pool, "quota", sheet, "--seen", old, status=1).stderr
    load(pool, "quota", sheet, "--seen", digest())
    assert pool.quota()["limit_gpu_seconds"] == 3000 * 3600
    assert json.loads(pool.entries("request")[-1]["body"])["seen"]["reply"]["digest"]


@pytest.mark.parametrize("answer, shares", [("y", 5), ("n", 60)])
def test_a_terminal_is_asked_about_a_warning_and_again_after_a_change(pool, admin, answer, shares):
    pool.add_tenant("lab", shares=50)
    (pool.home / "sheet.csv").write_text("id,region,shares\nlab,Nowhere,5")
    with terminal(admin, "tenant", "import", "sheet.csv") as importer:
        assert "Warning: lab: No cluster" in importer.question()
        admin.patch("/v1/tenants/lab", shares=60)
        importer.answer("y")
        assert re.search("50 → 5.*They are now.*60 → 5", importer.question(), re.S)
        importer.answer(answer)
        importer.finish(answer == "n")
    assert admin.get("/v1/tenants/lab")["shares"] == shares
