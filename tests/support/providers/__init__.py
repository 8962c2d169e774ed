"""The real DSH against scripted providers that reject an invalid history, as the real ones would.

    with strict_host(tmp_path) as dsh:  # on leaving, asserts that no request was rejected
        dsh.home.configure(retry={"fallback": [ROUTES["claude"].id]})
        task = Task(calls=[READ], then=on("ds", {"status": 402, "message": "Insufficient Balance"}))
        turn = dsh.play(task, route="ds")
        task.assert_done(turn)
        assert [request.route for request in turn.requests] == ["ds", "claude", "claude"]
        dsh.assert_goes_on(turn.session)
        dsh.assert_reopens()

`dsh.turn(*replies, session=dsh.open("gemini"))` plays plain scripted replies in place of a task.
"""

from tests.support.providers.host import strict_host
from tests.support.providers.routes import ROUTES
from tests.support.providers.task import ANSWER, THINK, Task, on

__all__ = ["ANSWER", "ROUTES", "THINK", "Task", "on", "strict_host"]
