"""Fixtures. Each test has its own pool, whose ledger is audited when the test ends."""

import contextlib
import functools
import itertools
import os
from pathlib import Path

import pytest

from support import browser as browsers
from support.pool import Pool


@pytest.fixture(scope="session")
def new_directory(tmp_path_factory):
    """Gives a directory as `gpupoold init` leaves it by default, to be copied. Each number is
    another pool, with keys of its own."""
    return functools.cache(lambda number: Pool(tmp_path_factory.mktemp("new") / "pool").directory)


@pytest.fixture
def make_pool(tmp_path, new_directory):
    """Makes and starts pools. The options are those of Pool."""
    numbers = itertools.count(1)
    with contextlib.ExitStack() as pools:
        def make(**options):
            number = next(numbers)
            pool = Pool(tmp_path / f"pool-{number}",
                        **(options or {"copy_of": new_directory(number)}))
            pools.callback(pool.close)
            pool.start()
            return pool
        yield make


@pytest.fixture
def pool(make_pool):
    """An empty rehearsal pool, at 2026-03-02T00:00:00Z."""
    return make_pool()


@pytest.fixture
def admin(pool):
    return pool.admin


@pytest.fixture
def cloud(pool):
    """The agent of the provider `cloud`, whose cluster `main` is one node of eight h100-sxm."""
    pool.add_rates()
    agent = pool.add_provider("cloud")
    agent.put_cluster()
    return agent


@pytest.fixture
def member(pool, cloud):
    """A member of `lab`, whose quota `lab-grant` is 100 GPU-hours at 40% from `mission`."""
    pool.add_fund()
    return pool.add_team("lab", subsidy_percent=40)


@pytest.fixture
def manager(pool, member):
    return pool.add_user("lab-manager", "manager", tenant="lab")


@pytest.fixture
def data():
    """The folder of published prices, traces and test vectors."""
    if not os.environ.get("GPUPOOL_TEST_DATA"):
        pytest.skip("set GPUPOOL_TEST_DATA to the folder of test data")
    return Path(os.environ["GPUPOOL_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    if not browsers.is_installed() and not os.environ.get("CI"):
        pytest.skip("needs chromium, chromedriver and `npm ci` in tests/")
    downloads = tmp_path_factory.mktemp("downloads")
    started = browsers.Browser(browsers.start_chromium(downloads), downloads)
    yield started
    started.driver.quit()


@pytest.fixture
def browser(chromium, pool):
    """The pool's console, signed out."""
    chromium.use(pool)
    yield chromium
    assert not chromium.script_errors()
    chromium.driver.get("about:blank")
