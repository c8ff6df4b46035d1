"""A researcher's console: what is left, submitting, following a job, paying and the team."""

import base64
import shlex

from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By

from support.times import DAY, HOUR

MARKUP = "<img src=x onerror=alert(1)>"
COMMAND = r"""python train.py --title "a \"big\" run" 'costs $5' a\ b '' x"y"z"""


def print_from(cloud, attempt, offset, data):
    cloud.post(f"/v1/attempts/{attempt['id']}/output", offset=offset,
               data=base64.b64encode(data).decode())


def test_a_member_sees_the_price_submits_once_and_follows_the_job(pool, cloud, member, browser):
    blocker = member.submit(gpus=8, seconds=HOUR)
    blocking = cloud.start(blocker)
    browser.sign_in(member)
    browser.open("/submit")
    with pool.unchanged():
        browser.fill({"Command": "train | tee log", "GPUs": 2, "Time limit": "1h", "Name": MARKUP})
        browser.click("Show the price")
        assert "No shell reads" in browser.error_beside("Command")
        browser.fill({"Command": COMMAND})
        browser.click("Show the price")
        browser.see("₹183.60")
        browser.fill({"Time limit": "2h"})
        assert "Submit the job" not in browser.text
        browser.click("Show the price")
        browser.see("₹367.20", "2 Mar 2026, 06:3")
        browser.inspect("submit")
    ActionChains(browser.driver).double_click(browser.find("button", "Submit the job")).perform()
    browser.see("Why it waits", MARKUP)
    browser.inspect("job-queued")
    _, job = member.list("/v1/jobs")
    assert job["command"] == shlex.split(COMMAND)

    browser.driver.execute_script("arguments[0].focus()", browser.find("button", "Cancel the job"))
    cloud.report(blocking, HOUR, "completed")
    attempt = cloud.start(job)
    printed = f"{MARKUP}\nepoch 1 costs ₹5\n".encode()
    print_from(cloud, attempt, 0, printed[:-3])  # in the middle of a character
    browser.see("epoch 1")
    print_from(cloud, attempt, 0, printed)
    cloud.report(attempt, HOUR)
    cloud.post(f"/v1/attempts/{attempt['id']}/telemetry", sampled_seconds=HOUR, idle_seconds=0,
               busy_percent_seconds=87 * HOUR, memory_peak_mib=61440)
    browser.see(printed.decode().strip(), "87%", "₹183.60")
    assert browser.driver.switch_to.active_element.text == "Cancel the job"
    browser.inspect("job-running")

    browser.click("Give more time")
    browser.fill({"Time to add": "30m"})
    browser.click("Show the price")
    browser.see("₹459.00")
    browser.inspect("job-extend")
    browser.click("Add the time")
    with pool.unchanged():
        browser.click("Cancel the job")
    browser.click("Cancel the job")
    assert pool.job(job)["time_limit_seconds"] == 9000 and pool.job(job)["cancel_requested"]

    browser.open("/jobs")
    browser.inspect("jobs")
    assert browser.text.index(MARKUP) < browser.text.index("8 × h100-sxm")
    browser.fill({"Search jobs": "onerror"})
    browser.until(lambda: "8 × h100-sxm" not in browser.text, "the search found both")
    browser.see(MARKUP)


def test_a_manager_sees_what_is_left_and_disputes_a_bill(pool, admin, cloud, manager, browser):
    admin.patch("/v1/tenants/lab", name=MARKUP)
    for day, hours in enumerate((2, 1, 2)):
        job = cloud.run(manager.submit(gpus=8, seconds=2 * HOUR, name=f"run-{day}"), hours * HOUR)
        pool.advance(DAY)
    manager.submit(gpus=4)
    browser.sign_in(manager)
    browser.open("/")
    # 40 hours in the four days to 5 March leave 60, which last six more.
    browser.see(MARKUP, "Used 40", "Held 4", "Left 56", "the hours run out on 11 Mar 2026")
    browser.inspect("overview")
    for address in "quotas", "quotas/lab-grant", "notices", "statements":
        browser.open(f"/{address}")
        browser.inspect(address.replace("/", "-"))
    browser.driver.find_element(By.CSS_SELECTOR, "td a").click()
    browser.see(f"What {MARKUP} owes", "₹3,672.00")
    browser.inspect("statement")
    browser.click("Spreadsheet")
    assert browser.downloaded("statement-2026-03-lab-cloud.csv") == manager.read(
        "/v1/statements/2026-03/lab/cloud", format="csv").body

    browser.open(f"/jobs/{job['id']}")
    browser.click("Dispute its charges")
    browser.fill({"What is wrong": "Two of the GPUs never worked."})
    browser.click("Dispute its charges")
    [dispute] = admin.ids("/v1/disputes")
    admin.post(f"/v1/disputes/{dispute}/uphold", gpu_seconds=4 * HOUR, reason="That is so.")
    browser.open("/disputes")
    browser.inspect("disputes")
    browser.click(dispute)
    browser.see("Upheld", "That is so.", "₹367.20")
    browser.inspect("dispute")

    browser.sign_in(pool.add_user("auditor", "auditor"))
    browser.open(f"/jobs/{job['id']}")
    browser.see(MARKUP, "Refund")
    assert not browser.driver.find_elements(By.CSS_SELECTOR, "main button")


def test_a_manager_books_and_invites_a_colleague(pool, admin, manager, browser):
    pool.add_rate("H100SXM.1x", "h100-sxm", 1, "153.00", pool.now + 1, reserved_1m="134.10")
    pool.advance(1)
    pool.add_quota("lab-large", "lab", 1000, subsidy_percent=40)
    browser.sign_in(manager)
    browser.open("/reserve")
    browser.fill({"Name": "spring", "From": "2026-04-01"})
    with pool.unchanged():
        browser.click("Show the price")
    browser.see("₹96,552.00", "₹57,931.20")
    browser.inspect("reserve")
    browser.click("Book at this price")
    browser.see("Pending")
    browser.inspect("reservation")
    browser.click("Cancel the reservation")
    browser.click("Cancel the reservation")
    browser.open("/reservations")
    browser.see("spring", "Cancelled")
    browser.inspect("reservations")

    browser.open("/team")
    browser.inspect("team")
    browser.click("Invite a colleague")
    browser.fill({"Name": "Colleague", "User id": "lab-member"})
    browser.click("Make the link")
    assert "lab-member" in browser.error_beside("User id")
    browser.fill({"User id": "colleague"})
    browser.click("Make the link")
    browser.inspect("team-link")
    link = browser.driver.find_element(By.CSS_SELECTOR, "dialog pre").text
    browser.use(pool)
    browser.driver.get(link)
    browser.click("Sign in on this device")
    browser.see("Colleague", "Member · lab")
