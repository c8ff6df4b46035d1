"""An order is placed at no more than the price that its signer saw."""

from decimal import Decimal

import pytest

from support.client import refused
from support.times import HOUR

JOB = {"model": "h100-sxm", "gpus": 1, "time_limit_seconds": HOUR, "command": ["train"]}
BOOKING = {"id": "spring", "instance_type": "H100SXM.1x", "instances": 1, "months": 1}


def set_rate(pool, on_demand, reserved_1m):
    pool.advance(1)
    pool.add_rate("H100SXM.1x", "h100-sxm", 1, on_demand, reserved_1m=reserved_1m)


@pytest.fixture(autouse=True)
def room_to_book(pool, manager):
    set_rate(pool, "153.00", "100.00")
    pool.admin.patch("/v1/quotas/lab-grant", gpu_hours=2000)


@pytest.mark.parametrize("path, dry_run, body, gross, payable", [
    ("/v1/jobs", "/dry-run", JOB, "153.00", "91.80"),
    ("/v1/groups", "/dry-run", {**JOB, "array": 3}, "459.00", "275.40"),
    ("/v1/reservations", "?dry_run=true", BOOKING, "72000.00", "43200.00"),
])
def test_a_paisa_more_is_refused(pool, manager, path, dry_run, body, gross, payable):
    limits = {"max_gross": gross, "max_payable": payable}
    for target in path + dry_run, path:
        for field, amount in limits.items():
            less = str(Decimal(amount) - Decimal("0.01"))
            with pool.unchanged(), refused(409, "changed", field) as problem:
                manager.post(target, **body, **{**limits, field: less})
            assert amount in problem["detail"] and less in problem["detail"]
        assert pool.quota()["held_gpu_seconds"] == 0
        manager.post(target, **body, **limits)


def test_an_array_is_priced_over_all_the_quotas_that_hold_it(pool, member):
    pool.admin.patch("/v1/quotas/lab-grant", gpu_hours=2)
    pool.add_quota("plain", "lab", ends_at="2028-01-01T00:00:00Z")
    with refused(409, "changed", "max_payable"):
        member.post("/v1/groups", **JOB, array=3, max_payable="275.40")
    assert member.post("/v1/groups", **JOB, array=3, max_payable="336.60")["jobs"] == 3


def test_an_extension_counts_the_time_that_another_has_added(pool, cloud, member, manager):
    job = member.submit()
    cloud.start(job)
    extend = f"/v1/jobs/{job['id']}/extend"
    with pool.unchanged():
        assert member.post(f"{extend}?dry_run=true", seconds=HOUR)["max_gross"] == "306.00"
    manager.post(extend, seconds=HOUR, max_gross="306.00")
    with pool.unchanged(), refused(409, "changed", "max_gross"):
        member.post(extend, seconds=HOUR, max_gross="306.00")
