"""Imports are all or nothing, can be tried first, and change nothing when run twice."""

import pytest

from support.client import pick, refused
from support.description import ROOT
from support.registering import register

EXAMPLES = ROOT / "deploy/examples"
FILES = {"rates": "rates.csv", "inventory": "nodes.csv", "tenant": "tenants.csv",
         "quota": "quotas.csv"}
QUOTA_HEADER = "id,tenant,gpu_hours,ends_at,subsidy_percent,subsidy_cap,fund\n"
NODE_HEADER = "provider,cluster,region,name,model,gpus\n"


@pytest.fixture
def agent(pool):
    pool.add_fund(budget="2623456.50")  # what the example's quotas commit
    return pool.add_provider("cloud")


@pytest.fixture
def filled(pool, agent):
    for noun, name in FILES.items():
        pool.cli(noun, "import", EXAMPLES / name)
    return pool


def load(pool, noun, text, *options, **more):
    return pool.cli_json(noun, "import", "-", *options, input=text, **more)


def changes(answer):
    return {row["id"]: {change["field"]: (change["from"], change["to"])
                        for change in row["changes"]} for row in answer["rows"]}


def test_the_examples_are_previewed_imported_and_then_change_nothing(pool, admin, agent):
    for noun, name in FILES.items():
        text = (EXAMPLES / name).read_text()
        count = len(text.splitlines()) - 1
        with pool.unchanged():
            preview = load(pool, noun, text, "--dry-run")
        assert load(pool, noun, text) == preview
        assert pick(preview, "added", "changed", "unchanged") == (count, 0, 0)
        pool.advance(3600)
        with pool.unchanged():
            assert pick(load(pool, noun, text), "added", "changed", "unchanged") == (0, 0, count)

    assert admin.get("/v1/tenants/speech-lab")["parent"] == "institute"
    assert admin.get("/v1/tenants/institute")["name"] == "विज्ञान संस्थान"
    assert admin.get("/v1/providers/cloud/clusters/chennai")["gpus"] == 24
    assert pick(pool.quota("speech-2026"), "starts_at", "ends_at", "subsidy_percent") == (
        "2026-03-02T03:00:00Z", "2027-03-31T18:30:00Z", 40)
    assert pool.fund()["committed"] == "2623456.50"


def test_other_spellings_of_the_same_values_leave_only_the_request(filled, admin):
    size = len(filled.leaves())
    answer = admin.post("/v1/imports/quotas", rows=[
        {"id": "speech-2026", "ends_at": "2027-04-01T00:00:00+05:30", "subsidy_percent": 40.0,
         "subsidy_cap": "123456.5", "fund": None}])
    assert answer["unchanged"] == 1
    assert [entry["type"] for entry in filled.entries()[size:]] == ["request"]


def test_a_blank_leaves_a_value_and_none_removes_it(filled, admin):
    sheet = "id,name,shares,max_gpus\nspeech-lab,,None,8\ninstitute,,,\n"
    assert changes(load(filled, "tenant", sheet)) == {
        "speech-lab": {"shares": (200, None), "max_gpus": (None, 8)}, "institute": {}}
    assert admin.get("/v1/tenants/institute")["max_gpus"] == 1024
    assert load(filled, "tenant", sheet)["unchanged"] == 2


def test_a_rate_is_compared_with_the_one_in_force_on_its_date(filled, admin):
    def l4(**query):
        [rate] = admin.list("/v1/rates", model="l4", **query)
        return pick(rate, "on_demand", "reserved_1m", "reserved_6m")

    sheet = "instance_type,model,gpus,on_demand,reserved_1m,reserved_6m\nL4.1x,,,50,,none\n"
    assert changes(load(filled, "rates", sheet, "--from", "01-04-2026")) == {
        "L4.1x": {"on_demand": ("44.86", "50.00"), "reserved_6m": ("26.75", None)}}
    assert l4() == ("44.86", "28.95", "26.75")
    assert l4(at="2026-03-31T18:30:00Z") == ("50.00", "28.95", None)
    assert load(filled, "rates", sheet, "--from", "2026-05-01")["unchanged"] == 1
    assert load(filled, "rates", sheet)["changed"] == 1


def test_a_provider_changes_its_own_nodes_and_the_rest_stay(filled, admin, agent):
    agent.put_cluster("main", nodes=2, features=["nvlink"], extendable=False)
    before = admin.get("/v1/providers/cloud/clusters/main")
    sheet = "name,model,gpus,state\nn2,h100-sxm,,down\nn3,l4,2,\n"
    where = ("--provider", "cloud", "--cluster", "main")
    assert pick(load(filled, "inventory", sheet, *where, user=agent), "added", "changed") == (1, 1)
    after = admin.get("/v1/providers/cloud/clusters/main")
    assert [pick(node, "name", "gpus", "state") for node in after["nodes"]] == [
        ("n1", 8, "up"), ("n2", 8, "down"), ("n3", 2, "up")]
    kept = ("region", "features", "extendable")
    assert pick(after, *kept) == pick(before, *kept)

    rival = filled.add_provider("rival")
    for dry_run in ([], ["--dry-run"]):
        answer = load(filled, "inventory", sheet, *where, *dry_run, user=rival, status=1)
        assert answer["code"] == "not_found"


def test_a_sheet_moves_subsidy_within_a_full_fund(filled):
    sheet = "id,subsidy_cap\nspeech-2026,223456.50\ntamil-pilot,2400000\n"
    said = filled.cli("quota", "import", "-", input=sheet).stdout
    assert "subsidy_cap ₹1,23,456.50 → ₹2,23,456.50" in said
    assert filled.quota("speech-2026")["subsidy_cap"] == "223456.50"


def test_a_sheet_sets_and_lifts_the_limits_of_a_quota(filled):
    header = "id,models,providers,max_gpus,loses_idle\n"
    sheet = header + 'speech-2026,"l4, h100-sxm",cloud,8,Yes'
    assert [load(filled, "quota", sheet)["changed"] for _ in range(2)] == [1, 0]
    assert changes(load(filled, "quota", header + "speech-2026,none,,none,FALSE")) == {
        "speech-2026": {"models": (["l4", "h100-sxm"], []), "max_gpus": (8, None),
                        "loses_idle": (True, False)}}


def test_an_old_sheet_does_not_give_again_what_was_passed_down_or_has_lapsed(filled, admin):
    sheet = ("id,tenant,gpu_hours,ends_at,lapses_at\n"
             "shared,institute,100,2027-01-01,\nunused,institute,100,2027-01-01,2026-04-01\n")
    load(filled, "quota", sheet)
    admin.post("/v1/quotas/shared/pass", id="part", tenant="speech-lab", gpu_hours=30)
    assert load(filled, "quota", sheet)["unchanged"] == 2
    assert pick(load(filled, "quota", "id,gpu_hours\nshared,200", status=1), "code", "field") == (
        "cannot_change", "gpu_hours")
    filled.advance(40 * 86400)
    assert "line 3: ends_at: This quota has lapsed" in load(
        filled, "quota", sheet, status=1)["detail"]


def test_an_end_date_is_the_moment_that_the_option_gives_and_is_spelt_out(filled):
    filled.cli("quota", "set", "institute-own", "--ends", "31-03-2027")
    said = filled.cli("quota", "import", "-", input="id,ends_at\nspeech-2026,31/03/2027\n").stdout
    assert "2027-03-31 00:00 +05:30, its last day is 2027-03-30" in said
    assert filled.quota("speech-2026")["ends_at"] == filled.quota("institute-own")["ends_at"]


def test_the_policy_says_whether_the_day_is_first(filled, admin):
    sheet = "id,ends_at\nspeech-2026,01/04/2027\n"
    assert load(filled, "quota", sheet)["unchanged"] == 1
    admin.patch("/v1/policy", day_first_dates=False)
    assert 'line 2: ends_at: "01/04/2027" could have its day or its month first' in load(
        filled, "quota", sheet, status=1)["detail"]


FAULTS = [
    ("tenant", "id,name,category\na,A,msme\n\nb,B,msme\na,C,msme", "5: id: `a` is also in line 2"),
    ("tenant", "id,name,category\na,A,msme\nb,,msme", "3: `name` is required"),
    ("tenant", "id,name,category\na,A,msme\nb,B,club", "3: category: The policy has no"),
    ("tenant", "id,parent\ninstitute,tamil-models", "2: `parent` cannot change"),
    ("tenant", "id,name,category,parent\na,A,msme,nobody", "2: parent: "),
    ("tenant", "id,parent\nc,a\na,b\nb,a", "3: parent: By way of line 4, `a` would be below"),
    ("quota", QUOTA_HEADER + "a,institute,1,2027-01-01\nb,institute,1,2027-01-01,5,1,mission",
     "3: subsidy_cap: This needs 1.00 more from the fund"),
    ("quota", "id,subsidy_percent\nspeech-2026,0.4", '2: subsidy_percent: "0.4" could be 40% or'),
    ("quota", "id,starts_at\nspeech-2026,2026-01-01", "2: `starts_at` cannot change"),
    ("quota", "id,ends_at\nspeech-2026,+30d", '2: ends_at: "+30d" would be another time'),
    ("inventory", NODE_HEADER + "cloud,x,east,a,l4,1\ncloud,pune,,b,l4,1\ncloud,pune,,c,l5,1",
     "4: model: No rate names"),
    ("inventory", NODE_HEADER + "cloud,pune,west,n1,l40s,4\ncloud,pune,east,n2,l4,1",
     "3: region: A cluster has one `region`, and line 2"),
    ("inventory", NODE_HEADER + "cloud,pune,,n1,l4,4", "2: model: This node has GPUs of"),
    ("inventory", NODE_HEADER + "cloud,a/b,east,n1,l4,4", "2: `cluster` must be an id"),
    ("inventory", NODE_HEADER + "cloud,pune,,n2,l4,1\ncloud,new,,n1,l4,4",
     "3: `region` is required"),
]


def test_a_fault_names_its_line_and_column_and_nothing_is_imported(filled):
    with filled.unchanged():
        for noun, sheet, said in FAULTS:
            assert f"-, line {said}" in load(filled, noun, sheet, status=1)["detail"], sheet


def test_an_id_that_awaits_verification_is_not_taken_for_imported(pool):
    register(pool, "lab")
    answer = load(pool, "tenant", "id,name,category\nlab,Lab,academic", status=1)
    assert answer["code"] == "already_exists"


def test_a_dry_run_is_refused_as_the_write_is(pool, admin):
    body = {"rows": [{"id": "a", "name": "A", "category": "msme"}, {"id": "b", "name": "B"}]}
    with pool.unchanged():
        tried = admin.send("POST", "/v1/imports/tenants?dry_run=true", body)
        assert tried.json == admin.send("POST", "/v1/imports/tenants", body).json
        assert pick(tried.json, "code", "field") == ("missing_field", "rows[1].category")
        # Neither a slip in the query nor a route without dry runs may make the write a real one.
        with refused(400, "unknown_field"):
            admin.post("/v1/imports/tenants?dry_run=yes", rows=body["rows"][:1])
        with refused(400, "unknown_field"):
            admin.post("/v1/users/admin/cancel-jobs?dry_run=true")
    assert admin.ids("/v1/tenants") == []


def test_bids_are_tried_and_refused_by_line(filled, admin):
    with filled.unchanged():
        tried = filled.cli_json("bid", "set", "cloud", EXAMPLES / "bids.csv", "--dry-run")
        sheet = "Our bids\n\ninstance_type,on_demand\nL4.1x,40\nH100SXM.1x,154\n"
        done = filled.cli("bid", "set", "cloud", "-", input=sheet, status=1)
    assert "line 5: `on_demand` is above the pool's rate" in done.stderr
    assert filled.cli_json("bid", "set", "cloud", EXAMPLES / "bids.csv") == tried
    assert admin.list("/v1/providers/cloud/bids") == tried["items"]


def test_ten_thousand_rows_fit(pool, admin):
    rows = [f"t{n},भारतीय विज्ञान संस्थान {n},academic,t{n // 10}" for n in range(9999, 0, -1)]
    sheet = "\n".join(["id,name,category,parent", *rows, "t0,Root,academic,"])
    assert load(pool, "tenant", sheet)["added"] == 10000
    assert admin.get("/v1/tenants/t9999")["parent"] == "t999"
