import pytest

from tests.support.web import Tab, WebHost, chromium


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def installed(tmp_path_factory, model):
    return WebHost(tmp_path_factory.mktemp("web"), model).install()


@pytest.fixture(scope="session")
def host(installed):
    with installed.serving():
        yield installed
    installed.assert_reopens(installed.sessions())


@pytest.fixture
def open_tab(browser, host):
    host.configure()
    opened = []

    def another(*arguments, **options):
        opened.append(Tab(browser, host, *arguments, **options))
        return opened[-1]

    yield another
    for each in opened:
        each.close()
    assert not [error for each in opened for error in each.errors]


@pytest.fixture
def tab(open_tab):
    return open_tab()
