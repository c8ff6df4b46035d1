"""A real browser on a real pool's console, used as a person would: by what things are called."""

import os
import shutil
from pathlib import Path

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException, TimeoutException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.firefox.service import Service as FirefoxService
from selenium.webdriver.support.ui import Select, WebDriverWait

from support.description import ROOT

DESKTOP, PHONE = 1280, 390
PATIENCE_S = 30
AXE = ROOT / "tests/node_modules/axe-core/axe.min.js"
# With this set, `inspect` also saves what it sees there.
SCREENSHOTS = os.environ.get("GPUPOOL_SCREENSHOTS")


def is_installed():
    return bool(shutil.which("chromium") and shutil.which("chromedriver") and AXE.exists())


def firefox_is_installed():
    return bool(shutil.which("firefox-esr") and shutil.which("geckodriver"))


def start_chromium(downloads):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                 "--disable-background-networking", "--disable-component-update",
                 "--disable-sync", "--no-proxy-server", "--lang=en-GB",
                 "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"):
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


def start_firefox(home):
    """No name resolves and no proxy is used, so it reaches only the pool."""
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    options.add_argument("--headless")
    for name, value in {"network.dns.disabled": True, "network.trr.mode": 5,
                        "network.proxy.type": 0, "network.captive-portal-service.enabled": False,
                        "network.connectivity-service.enabled": False}.items():
        options.set_preference(name, value)
    service = FirefoxService(shutil.which("geckodriver"), log_path=str(home / "geckodriver.log"),
                             env={**os.environ, "HOME": str(home)})
    return webdriver.Firefox(service=service, options=options)


class Browser:
    """`use`, `resize`, `inspect` and `script_errors` need Chromium."""

    def __init__(self, driver, downloads=None, pool=None):
        self.driver, self.downloads, self.pool = driver, downloads, pool

    def use(self, pool):
        """Starts afresh, signed out, at a desktop's width."""
        self.pool = pool
        self.driver.get("about:blank")
        self.driver.execute_cdp_cmd("Storage.clearDataForOrigin",
                                    {"origin": pool.url, "storageTypes": "all"})
        self.driver.get_log("browser")
        self.resize(DESKTOP)

    def until(self, condition, what):
        wait = WebDriverWait(self.driver, PATIENCE_S, 0.05, [StaleElementReferenceException])
        try:
            return wait.until(lambda _: condition())
        except TimeoutException:
            raise AssertionError(f"{what}, in:\n{self.text}") from None

    def settle(self):
        """Waits until nothing is loading. An address changes a moment before its view starts."""
        self.until(lambda: self.driver.execute_async_script(
            "setTimeout(() => arguments[0](Boolean(document.querySelector('main > *'))"
            " && !document.querySelector('[aria-busy]')), 20)"), "still loading")

    def open(self, address):
        self.driver.get(f"{self.pool.url}/#{address}")
        self.settle()

    def sign_in(self, user):
        self.driver.get(self.pool.cli_json("console", user=user)["link"])
        self.settle()
        self.click("Sign in on this device")
        self.see("This device is signed in")

    @property
    def text(self):
        return self.driver.find_element(By.TAG_NAME, "body").text.replace("\u00a0", " ")

    def see(self, *texts):
        for text in texts:
            self.until(lambda: text in self.text, f"no {text!r}")

    def find(self, selector, name, row=""):
        """The first such element so named, in the open dialog if there is one, and in a table's
        row that has the text `row` if that is given."""
        return self.until(lambda: self.driver.execute_script("""
            const [selector, name, row] = arguments;
            const scope = document.querySelector('dialog[open]') ?? document.body;
            return [...scope.querySelectorAll(selector)].find((each) => each.checkVisibility()
              && each.textContent.replace(' (optional)', '').trim() === name
              && (!row || each.closest('tr')?.textContent.includes(row)));
            """, selector, name, row), f"no {selector} named {name!r}")

    def click(self, name, row=""):
        self.find("a, button, summary", name, row).click()
        self.settle()

    def control(self, label):
        return self.driver.execute_script("return arguments[0].control",
                                          self.find("label, label > span", label)
                                          .find_element(By.XPATH, "ancestor-or-self::label"))

    def fill(self, values):
        """By label. A checkbox takes a truth value, a file a path, and a date 2027-03-31."""
        for label, value in values.items():
            control = self.control(label)
            kind = control.get_attribute("type")
            if control.tag_name == "select":
                Select(control).select_by_value(value)
            elif kind == "checkbox":
                if control.is_selected() != value:
                    control.click()
            elif kind in ("date", "month"):
                self.driver.execute_script("arguments[0].value = arguments[1]", control, value)
            else:
                if kind != "file":
                    control.clear()
                control.send_keys(str(value))

    def error_beside(self, label):
        return self.control(label).find_element(By.XPATH, "../p[@class='field-error']").text

    def downloaded(self, name):
        file = self.downloads / name
        self.until(file.exists, f"no download {name}")
        content = file.read_bytes()
        file.unlink()
        return content

    def resize(self, width, height=900):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def inspect(self, name):
        """What is shown must suit axe-core and fit a phone, and no script may have failed."""
        self.settle()
        if self.driver.execute_script("return !window.axe"):
            self.driver.execute_script(AXE.read_text())
        faults = self.driver.execute_async_script("""
            axe.run({resultTypes: ['violations']}).then(({violations}) => arguments[0](violations
              .filter(({impact}) => impact === 'serious' || impact === 'critical')
              .map(({id, nodes}) => [id, nodes[0].html])));""")
        assert not faults, (name, faults)
        for width in PHONE, DESKTOP:
            self.resize(width)
            self.until(lambda: self.driver.execute_script(
                "return document.documentElement.scrollWidth <= innerWidth"), f"{name} is too wide")
            if SCREENSHOTS:
                self.resize(width, self.driver.execute_script("return document.body.scrollHeight"))
                self.settle()
                self.driver.save_screenshot(str(Path(SCREENSHOTS) / f"{name}-{width}.png"))
                self.resize(width)
        assert not self.script_errors()

    def script_errors(self):
        """The pool's refusals are logged too, and are no fault of the console."""
        return [line["message"] for line in self.driver.get_log("browser")
                if line["source"] != "network" or "/console/" in line["message"]]
