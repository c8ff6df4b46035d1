"""What a reservation and a running job have come to, before it is billed or reported."""

import pytest

from support.client import pick
from support.times import DAY, HOUR

SPRING = "/v1/reservations/spring"


@pytest.fixture
def booked(pool, manager):
    """Two GPUs for 720 hours, at 100.00 each and 40%."""
    pool.advance(1)
    pool.add_rate("H100SXM.1x", "h100-sxm", 1, "153.00", reserved_1m="100.00")
    pool.admin.patch("/v1/quotas/lab-grant", gpu_hours=5000)
    return manager.post("/v1/reservations", id="spring", instance_type="H100SXM.1x", instances=2,
                        months=1)


def standing(manager):
    [row] = manager.list("/v1/reservations")
    assert row == manager.get(SPRING)
    parts = pick(row, "used_gpu_seconds", "unreported_gpu_seconds", "idle_gpu_seconds",
                 "unbilled_idle_gpu_seconds", "usable_gpu_seconds")
    assert sum(parts) == row["booked_gpu_seconds"]
    return *(part / HOUR for part in parts), row["owed"]


def test_time_that_has_passed_is_owed_and_cannot_be_used(pool, admin, cloud, manager, booked):
    assert standing(manager) == (0, 0, 0, 0, 1440, "0.00")
    pool.advance(20 * DAY)
    assert standing(manager) == (0, 0, 0, 960, 480, "96000.00")
    assert "₹96,000.00" in pool.cli("reservation", "list", user=manager).stdout

    job = manager.submit(seconds=10 * HOUR)
    attempt = cloud.start(job)
    pool.advance(10 * HOUR)
    assert standing(manager) == (0, 10, 0, 970, 460, "97600.00")
    cloud.report(attempt, 10 * HOUR, "completed")
    assert standing(manager) == (10, 0, 0, 970, 460, "97600.00")
    manager.submit(on_demand=True)
    assert manager.ids("/v1/jobs", reservation="spring") == [job["id"]]

    admin.post(f"/v1/jobs/{job['id']}/refund", whole=True, reason="It hung.")
    assert admin.post(f"{SPRING}/end")["owed"] == "97000.00"
    [idle] = [row for row in manager.export() if row["kind"] == "idle"]
    dispute = manager.post("/v1/disputes", charge=int(idle["entry"]), reason="It was down.")
    admin.post(f"/v1/disputes/{dispute['id']}/uphold", amount="7000", reason="So it was.")
    assert standing(manager) == (10, 0, 970, 0, 0, "90000.00")


def test_a_job_is_told_why_it_passes_over_an_idle_reservation(pool, cloud, manager, booked):
    job = {"model": "h100-sxm", "gpus": 4, "time_limit_seconds": 60, "command": ["train"]}
    for path, more in ("/v1/jobs/dry-run", {}), ("/v1/jobs", {}), ("/v1/groups", {"array": 501}):
        [warning] = manager.post(path, **job, **more)["warnings"]
        assert "on demand" in warning and "`spring` is 2 × H100SXM.1x" in warning
    assert "warnings" not in manager.submit(gpus=4, on_demand=True)


def test_a_reservation_that_is_in_use_earns_no_warning(pool, cloud, manager, booked):
    said = pool.cli("submit", "--model", "h100-sxm", "--gpus", 2, "--time", "1h", "--preemptible",
                    "--", "train", user=manager).stderr
    assert "never interrupted" in said and "--no-reservation" in said
    assert "warnings" not in manager.submit(gpus=4)


def test_a_running_job_shows_its_cost_so_far(pool, cloud, member):
    job = member.submit(gpus=8, seconds=HOUR)
    attempt = cloud.start(job)
    pool.advance(75)
    [shown] = member.list("/v1/jobs")
    estimate = pick(shown, "estimated_gpu_seconds", "estimated_gross", "estimated_payable")
    assert (estimate, shown["payable"]) == ((600, "25.50", "15.30"), "0.00")
    assert "~₹15.30" in pool.cli("job", "list", user=member).stdout
    assert "₹15.30" in pool.cli("job", "show", job["id"], user=member).stdout

    cloud.report(attempt, 75)
    assert pick(pool.job(job), "gpu_seconds", "gross", "payable") == estimate
    assert "unreported_seconds" not in pool.job(job)
    pool.advance(HOUR)
    assert pool.job(job)["estimated_payable"] == job["max_payable"]
