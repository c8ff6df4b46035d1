"""The administrator's and auditor's overview, the subsidy's page, and funds."""

import pytest

from support.times import DAY, HOUR

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def used(pool, admin, cloud, member):
    """From March into April, `lab` runs 80 GPU-hours and `studio` 1,440."""
    admin.patch("/v1/tenants/lab", name=MARKUP)
    pool.add_rate("L4.1x", "l4", 1, "40.00")
    other = pool.add_provider("other")
    other.put_cluster(model="l4", gpus=4, region="north")
    studio = pool.add_team("studio", gpu_hours=5000, subsidy_percent=40)
    job = cloud.run(member.submit(gpus=8, seconds=10 * HOUR), 10 * HOUR)
    member.post("/v1/disputes", job=job["id"], reason="It hung.")
    for outcome in "completed", "failed", "completed":
        pool.advance(5 * DAY)
        first, second = (studio.submit(gpus=4, seconds=3 * DAY, model="l4") for _ in range(2))
        attempt = other.start(first)
        other.post(f"/v1/attempts/{attempt['id']}/telemetry", sampled_seconds=60,
                   busy_percent_seconds=60 * 80, idle_seconds=0, memory_peak_mib=20480)
        other.report(attempt, 2 * DAY, outcome)
        other.run(second, 3 * DAY)
    cloud.put_cluster(nodes=[{"name": "n1", "model": "h100-sxm", "gpus": 8, "state": "down"}])
    pool.advance(2 * DAY)


def test_an_administrator_sees_what_waits_and_narrows_the_charts(admin, used, browser):
    browser.sign_in(admin)
    browser.open("/")
    browser.see("1 to answer", "1 to close", "1,520 GPU-hours", "of 7 attempts", "80%", MARKUP)
    browser.inspect("dashboard")
    browser.fill({"Model": "h100-sxm"})
    browser.see("of 1 attempt")
    browser.driver.refresh()
    browser.see("of 1 attempt", "₹12,240.00")
    assert "Studio" not in browser.text

    browser.click("Who gets the subsidy")
    browser.see("₹27,936.00", "studio-grant", "82.47%")
    browser.inspect("subsidy")


def test_a_fund_is_made_and_changed(pool, admin, browser):
    browser.sign_in(admin)
    browser.open("/")
    browser.see("Nothing is waiting.", "No provider had GPUs")
    browser.click("Funds")
    browser.click("Make a fund")
    browser.fill({"Id": "mission", "Budget": "5,00,00,000"})
    browser.click("Make a fund")
    browser.see("A budget of ₹5,00,00,000.00", "No subsidy was drawn")
    pool.add_team("lab", subsidy_percent=40)
    browser.click("Change the budget")
    browser.fill({"Budget": "1"})
    browser.click("Change the budget")
    assert "committed" in browser.error_beside("Budget")
    browser.fill({"Budget": "20,00,000"})
    browser.click("Change the budget")
    browser.see("A budget of ₹20,00,000.00")
    assert pool.fund()["budget"] == "2000000.00"


def test_an_auditor_downloads_a_funds_year_and_changes_nothing(pool, admin, used, browser):
    browser.sign_in(pool.add_user("auditor", "auditor"))
    browser.open("/funds")
    browser.inspect("funds")
    assert "Make a fund" not in browser.text
    browser.click("mission")
    browser.fill({"Financial year": "2025"})
    browser.see("Apr 2025 to Mar 2026", "₹4,896.00")
    browser.inspect("fund")
    assert "Change the budget" not in browser.text
    browser.click("Download CSV")
    assert browser.downloaded("mission-2025.csv") == admin.read(
        "/v1/funds/mission/years/2025", format="csv").body
