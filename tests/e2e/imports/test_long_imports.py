"""A real pool tries a long sheet whole, away from its writer, and then applies it in parts."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support.client import pick, refused
from support.registering import register
from support.sites.agent import until
from support.times import DAY, stamp


@pytest.fixture
def pool(make_pool):
    pool = make_pool(rehearsal=None)
    pool.add_rates()
    return pool


def tenants(count):
    return [{"id": f"t{number}", "name": "New", "category": "startup"} for number in range(count)]


def apply(pool, kind, rows, client=None):
    """The import must go in steps, and come to just what its preview said."""
    client, steps = client or pool.admin, len(pool.entries("step"))
    preview = client.post(f"/v1/imports/{kind}?dry_run=true", rows=rows)
    assert len(pool.entries("step")) == steps
    assert client.post(f"/v1/imports/{kind}", rows=rows) == preview
    assert len(pool.entries("step")) > steps + 1
    return pick(preview, "added", "changed", "unchanged")


def test_a_parent_comes_first_from_any_part(pool):
    rows = tenants(450)
    rows[0] = {"id": "t0", "name": "Child", "parent": "t449"}
    assert apply(pool, "tenants", rows) == (450, 0, 0)
    rows[300]["name"] = "Renamed"
    assert apply(pool, "tenants", rows) == (0, 1, 449)


def test_a_cap_that_falls_in_the_last_part_makes_room_for_the_first(pool):
    pool.add_fund(budget="450.00")
    pool.add_tenant("lab")
    rows = [{"id": f"q{number}", "tenant": "lab", "gpu_hours": 1, "subsidy_percent": 40,
             "fund": "mission", "subsidy_cap": "1.00", "ends_at": stamp(pool.now + 30 * DAY),
             "lapses_at": stamp(pool.now + 9 * DAY)} for number in range(450)]
    assert apply(pool, "quotas", rows) == (450, 0, 0)
    rows[0]["subsidy_cap"], rows[-1]["subsidy_cap"] = "1.50", "0.50"
    rows[1].update(gpu_hours=2, max_gpus=4, ends_at=stamp(pool.now + 20 * DAY))
    assert apply(pool, "quotas", rows) == (0, 3, 447)


def test_a_cluster_is_gathered_from_all_parts(pool):
    pool.add_rate("A100.1x", "a100", 1, "100.00")
    cloud, member = pool.add_provider("cloud"), pool.add_team("lab")
    cloud.put_cluster(nodes=[{"name": "n0", "model": "h100-sxm", "gpus": 8}])
    job = member.submit()
    rows = [{"provider": "cloud", "cluster": cluster, "name": f"n{number}", "model": "h100-sxm",
             "gpus": 8} for number in range(225) for cluster in ("main", "new")]
    rows[0]["state"], rows[-1]["region"] = "down", "north"
    rows.append({**rows[0], "model": "a100", "gpus": 1})
    assert apply(pool, "inventory", rows, cloud) == (450, 1, 0)
    assert [pick(cluster, "region", "node_count", "gpus") for cluster in cloud.list(
        f"{cloud.path}/clusters")] == [("south", 225, 1801), ("north", 225, 1800)]
    assert pool.job(job)["attempts"][0]["stop_reason"] == "node_failed"


def test_rates_go_in_parts(pool):
    rows = [{"instance_type": f"M{number}.1x", "model": f"m{number}", "gpus": 1,
             "on_demand": "10.00", "effective_from": stamp(pool.now + DAY)}
            for number in range(450)]
    rows[-1]["on_demand"] = "0"  # which earns a warning
    assert apply(pool, "rates", rows) == (450, 0, 0)


@pytest.mark.parametrize("last, status", [({"id": "t0", "name": "Twin"}, 400),
                                          ({"id": "x", "name": "X", "parent": "none"}, 404)])
def test_a_bad_last_row_changes_nothing(pool, last, status):
    before = pool.checkpoint()
    with refused(status) as problem:
        pool.admin.post("/v1/imports/tenants", rows=[*tenants(450), last])
    assert problem["field"].startswith("rows[450]") and pool.checkpoint() == before


def test_a_retry_gets_the_first_reply_whatever_has_happened_since(pool):
    cloud = pool.add_provider("cloud")
    rows = [{"provider": "cloud", "cluster": "main", "region": "south", "name": f"n{number}",
             "model": "h100-sxm", "gpus": 8} for number in range(450)]

    def send():
        return cloud.send("POST", "/v1/imports/inventory", {"rows": rows}, nonce="twice-the-same-1")

    first = send().ok()
    pool.add_rate("A100.1x", "a100", 1, "100.00")
    cloud.put_cluster(model="a100")
    with refused(409, "cannot_change"):
        cloud.post("/v1/imports/inventory", rows=rows)
    assert send().body == first.body


def test_a_write_that_gets_in_its_way_stops_it_and_a_second_run_finishes(pool):
    rows = [*tenants(6000), {"id": "last", "name": "Last", "parent": "t1"}]
    with ThreadPoolExecutor() as threads:
        sent = threads.submit(pool.admin.send, "POST", "/v1/imports/tenants", {"rows": rows})
        while pool.admin.send("POST", "/v1/tenants",
                              {"id": "last", "name": "Rival", "parent": "t0"}).status == 404:
            assert not sent.done()
    problem = sent.result().json
    assert pick(problem, "code", "field") == ("cannot_change", "rows[6000].parent")
    assert "stopped after 6000 of 6001 rows" in problem["detail"]
    rows[-1]["id"] = "other"
    assert pick(pool.admin.post("/v1/imports/tenants", rows=rows[-3:]), "added",
                "unchanged") == (1, 2)


def test_many_rows_in_a_short_body_are_tried_too(pool):
    with pool.unchanged(), refused(400, "missing_field", "rows[0].id"):
        pool.admin.post("/v1/imports/tenants", rows=[{}] * 201)


def test_a_trial_can_take_the_id_of_an_expired_registration(make_pool):
    pool = make_pool()
    squatter = register(pool, "t7")
    pool.advance(100 * DAY)
    assert pool.admin.post("/v1/imports/tenants", rows=tenants(450))["added"] == 450
    with refused(401, "unknown_key"):
        squatter.get("/v1/me")


def test_a_restore_is_entered_before_the_steps_that_its_backup_had_left(pool):
    with ThreadPoolExecutor() as threads:
        sent = threads.submit(pool.admin.send, "POST", "/v1/imports/tenants",
                              {"rows": tenants(6000)})
        while pool.admin.send("GET", "/v1/tenants/t0").status == 404:
            assert not sent.done() or sent.result().ok()
        pool.kill()
    pool.gpupoold("restore", pool.back_up(), "--data", pool.directory, "--replace")
    pool.start()
    until(lambda: pool.admin.send("GET", "/v1/tenants/t5999").status == 200)
    [restore] = pool.entries("restore")
    assert restore["entry"] < pool.entries("step")[-1]["entry"]
