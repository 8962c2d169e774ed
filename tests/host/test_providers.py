"""Faults on every wire, against providers that reject an invalid history. One host plays all cases at once."""

from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from dsh_guard.demo.host import guard_row
from tests.support import ROOT
from tests.support.providers import strict_host
from tests.support.providers.cases import CASES

OTHER_PLUGIN = {"insert": [{"id": "fallback", "name": (ROOT / "tests/support/providers/fallback.js").as_uri()}]}
AT_ONCE = 24
PATIENCE = 240  # seconds for all cases; only ends failing ones


def converse(host, case, session):
    try:
        for task in case.earlier:
            task.assert_done(host.play(task, session=session))
        turn = host.play(case.task, session=session)
        later = host.assert_goes_on(session)
    finally:
        host.assert_nothing_rejected(session)
    if case.finishes:
        case.task.assert_done(turn)
    else:
        case.task.assert_no_stray_call(turn)
    case.check(turn, later)


@pytest.fixture(scope="module")
def runs(request, tmp_path_factory):
    """Plays the cases that were selected. Closing the host ends any that still wait."""
    chosen = [item.callspec.params for item in request.session.items if getattr(item, "function", None) is test_fault]
    root, rows = tmp_path_factory.mktemp("providers"), [guard_row(), OTHER_PLUGIN]
    with ThreadPoolExecutor(AT_ONCE) as pool, strict_host(root, rows) as host:

        def run(case, route):
            converse(host, case, host.open(route, case.name))

        started = {(each["case"].name, each["route"]): pool.submit(run, **each) for each in chosen}
        wait(started.values(), PATIENCE)
        pool.shutdown(wait=False, cancel_futures=True)
        yield started


@pytest.mark.parametrize(
    ("case", "route"),
    [pytest.param(case, route, id=f"{case.name}-{route}") for case in CASES for route in case.routes],
)
def test_fault(runs, case, route):
    runs[case.name, route].result(timeout=0)
