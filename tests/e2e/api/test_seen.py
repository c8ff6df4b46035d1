"""A write can say what its signer saw."""

import pytest

from support.client import refused

QUOTA = "/v1/quotas/lab-grant"


def test_a_write_is_refused_once_what_was_seen_has_changed(pool, member):
    seen = {QUOTA: {"limit_gpu_seconds": 360000, "max_gpus": None, "subsidy_percent": 40.0}}
    pool.admin.patch(QUOTA, gpu_hours=200, seen=seen)
    before = pool.checkpoint()
    with refused(409, "changed", "seen") as problem:
        pool.admin.patch(QUOTA, gpu_hours=150, seen=seen)
    assert "`limit_gpu_seconds` is now 720000, and you saw 360000" in problem["detail"]
    assert pool.checkpoint() == before


def test_a_list_is_seen_whole(pool, cloud):
    bids = f"{cloud.path}/bids"
    cloud.put(bids, bids=[{"instance_type": "H100SXM.1x", "on_demand": "150.00"}],
              seen={bids: {"items": []}})
    with refused(409, "changed"):
        cloud.put(bids, bids=[], seen={bids: {"items": []}})
    cloud.put(bids, bids=[], seen={bids: {"items": [{"on_demand": "150.00"}]}})


def test_it_shows_nothing_that_its_signer_could_not_read(pool, member):
    pool.add_team("rival")
    for target, status in ("/v1/quotas/rival-grant", 404), ("/v1/funds/mission", 403):
        with refused(status):
            member.submit(seen={target: {"id": "guess"}})


@pytest.mark.parametrize("seen", [[], {QUOTA: 1}, {"/v1/exports/usage": {}}, {"/nowhere": {}},
                                  {"reply": {}}, {f"{QUOTA}?{n}": {} for n in range(5)}])
def test_what_cannot_be_compared_is_refused(member, seen):
    with refused(400, "invalid_field", "seen"):
        member.submit(seen=seen)


@pytest.mark.parametrize("count", [1, 300])
def test_an_import_does_only_what_its_preview_showed(make_pool, count):
    pool = make_pool(rehearsal=None)
    pool.add_tenant("lab", max_gpus=8)
    rows = [{"id": "lab", "max_gpus": 8},
            *({"id": f"t{n}", "name": "New", "category": "startup"} for n in range(count))]

    def preview():
        return {"reply": {"digest": pool.admin.post("/v1/imports/tenants?dry_run=true",
                                                    rows=rows)["digest"]}}

    seen = preview()
    pool.admin.patch("/v1/tenants/lab", max_gpus=16)
    with refused(409, "changed"):
        pool.admin.post("/v1/imports/tenants", rows=rows, seen=seen)
    assert pool.admin.get("/v1/tenants/lab")["max_gpus"] == 16
    assert pool.admin.post("/v1/imports/tenants", rows=rows, seen=preview())["changed"] == 1
