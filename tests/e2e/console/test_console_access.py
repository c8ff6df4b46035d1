"""Signing in and out, devices, links and teams in the console."""

from selenium.webdriver.common.by import By

from support.client import Client, pick
from support.registering import register
from support.signing import Key
from support.times import HOUR

LOSE_ENROLMENTS = """
    const real = fetch;
    window.fetch = (url, options) => url.pathname === '/v1/enrolments'
      ? real(url, options).then(() => new Promise(() => {})) : real(url, options);"""


def devices(pool, user):
    return [key["state"] for key in pool.admin.list("/v1/keys", user=user.id) if key["label"]]


def shown_link(browser):
    link = browser.driver.find_element(By.CSS_SELECTOR, "dialog pre").text
    browser.click("Done")
    return link


def confirm(browser, label, row=""):
    browser.click(label, row)
    browser.click(label)


def test_a_browser_changes_account_through_a_reload_a_lost_reply_and_an_old_tab(
        pool, member, manager, browser):
    driver = browser.driver
    browser.sign_in(member)
    browser.see("has not promised to keep your key")
    browser.open("/devices")
    browser.click("Sign out")
    old_tab = driver.current_window_handle

    driver.switch_to.new_window("tab")
    try:
        driver.get(pool.cli_json("console", user=manager)["link"])
        browser.see("Sign in as Lab-Manager")
        driver.refresh()
        browser.see("Sign in as Lab-Manager", "signed in as Lab-Member")
        browser.inspect("join-over-another")
        driver.execute_script(LOSE_ENROLMENTS)
        browser.find("button", "Sign in on this device").click()
        browser.until(lambda: devices(pool, manager), "no enrolment")
        driver.refresh()
        browser.see("You are signed in", "Manager · lab")
    finally:
        driver.close()
        driver.switch_to.window(old_tab)
    assert (devices(pool, member), devices(pool, manager)) == (["revoked"], ["active"])

    with pool.unchanged():
        browser.click("Sign out")
        browser.see("in another tab")
    browser.open("/jobs")
    browser.inspect("stale-tab")
    browser.find("button", "Reload").click()
    browser.see("Manager · lab")


def test_an_applicant_adds_a_device_on_an_old_page_and_signs_out(pool, cloud, browser):
    applicant = register(pool, "firm")
    browser.open("/join")
    browser.inspect("join-by-code")
    browser.fill({"Invitation link or code": pool.cli_json("console", user=applicant)["link"]})
    browser.click("Go on")
    browser.click("Sign in on this device")
    browser.click("Devices")
    pool.advance(HOUR)
    browser.click("Add a device")
    browser.inspect("add-device")
    link = shown_link(browser)
    confirm(browser, "Sign out")
    browser.see("stop working with it")
    browser.click("Go ahead")
    browser.see("This device is signed out", "GPUs for startups")
    browser.inspect("welcome")
    assert devices(pool, applicant) == ["revoked"]
    browser.driver.get(link)
    browser.see("This invitation is void")


def test_a_manager_ends_a_theft_and_moves_a_colleague(pool, admin, member, manager, browser):
    thief = Client(pool, Key())
    member.post("/v1/keys", public_key=thief.key.public, label="Unknown laptop")
    browser.sign_in(manager)
    browser.open("/team")
    browser.click("Add a sub-tenant")
    browser.fill({"Tenant id": "vision", "Name": "Vision Group"})
    browser.click("Add a sub-tenant")
    browser.click("Lab-Member")

    browser.click("Revoke", row="Unnamed")
    browser.fill({"Revoke these too": True})
    browser.inspect("revoke-enrolled")
    thief.post("/v1/keys", public_key=Key().public, label="Later")
    browser.click("Revoke")
    browser.see("with no key")
    browser.click("Go ahead")
    browser.see("This has changed", "Later of lab-member")
    browser.click("Go ahead")
    browser.see("No key or link works now")

    for _ in range(2):
        browser.click("New link")
        shown_link(browser)
    assert len(admin.list("/v1/keys", user=member.id, active="true")) == 1
    browser.click("All keys and links, with those that have ended")
    browser.inspect("user-for-manager")
    confirm(browser, "Withdraw")
    assert admin.list("/v1/keys", user=member.id, active="true") == []

    confirm(browser, "Move")
    assert pick(admin.get(f"/v1/users/{member.id}"), "tenant", "role") == ("vision", "member")
    admin.patch("/v1/tenants/lab", state="suspended")
    browser.open("/team")
    browser.see("Lab is suspended", "Suspended with lab", "As for lab")
    browser.inspect("team-suspended")
