"""One real DSH that has every route, and sessions that each start on the route of their choice."""

import threading
import uuid
from contextlib import contextmanager

from dsh_guard.demo.host import guard_row
from tests.support.hosts import Home, Sdk
from tests.support.providers.routes import ROUTES, providers_row
from tests.support.providers.server import StrictModel
from tests.support.providers.task import Task, read

_FILES = {"notes.txt": "the harbour opens at dawn\n", "tides.txt": "six\n"}
_ORDINARY = (
    Task("When is high water?", ["According to the table it comes at six."], [read("tides.txt")]),
    Task("Thank you.", ["You are welcome, and safe sailing."]),
)


class StrictHost(Sdk):
    def __init__(self, home, dsh):
        super().__init__(home, dsh)
        self.routes = {}  # by session
        self._choosing = threading.Lock()

    def folder(self, session):
        return self.home.work / session

    def _choose(self, route, session):
        """The SDK gives a session the model and folder of the latest handshake."""
        chosen = self.home.model.routes[route]
        self.dsh.client.initialize(cwd=str(self.folder(session)), provider=chosen.provider, model=chosen.model)
        self.routes[session] = route

    def open(self, route, name="session", files=_FILES):
        """A new session on this route, in a folder of its own. Returns its id."""
        session = f"{name}-{uuid.uuid4().hex[:8]}"
        self.folder(session).mkdir()
        for path, content in files.items():
            (self.folder(session) / path).write_text(content, "utf-8")
        with self._choosing:
            self._choose(route, session)
            self.dsh.start_session(session).get_working_directory()  # creates it
        return session

    def resume(self, route, session):
        with self._choosing:
            self._choose(route, session)
            self.dsh.resume_session(session)

    def play(self, task, route="ds", session=None):
        return self.turn(task, prompt=task.prompt, session=session or self.open(route))

    def assert_goes_on(self, session):
        """Two ordinary turns work, since a bad history may be rejected only then. Returns their requests."""
        requests = []
        for task in _ORDINARY:
            turn = self.play(task, session=session)
            task.assert_done(turn)
            requests += turn.requests
        return requests

    def assert_nothing_rejected(self, session=""):
        """In any session, or in one: DSH tells the model its folder, which is named after the session."""
        for rejection in self.home.model.rejections:
            if session in rejection.request.sent:
                raise AssertionError(str(rejection))

    def assert_reopens(self, sessions=None):
        """Close this host. Its sessions must go on in a host that lacks the plugin."""
        self.dsh.close()
        task = Task("Are you there?", ["I am still here, and ready for more."])
        with _running(self.home, rows=[]) as bare:
            for session in sessions or self.sessions:
                bare.resume(self.routes[session], session)
                turn = bare.play(task, session=session)
                bare.assert_nothing_rejected()
                task.assert_done(turn)


@contextmanager
def _running(home, rows):
    model = home.model
    with home.sdk(rows=[providers_row(model.routes.values(), model.url), *rows]) as sdk:
        yield StrictHost(home, sdk.dsh)


@contextmanager
def strict_host(root, rows=None, more_routes=(), *, checked=True, **settings):
    """`rows` are the plugins to mount: by default, the guard. Unless `checked` is off, no request may be rejected."""
    home = Home(root, StrictModel([*ROUTES.values(), *more_routes]))
    home.configure(**settings)
    with home.model, _running(home, [guard_row()] if rows is None else rows) as host:
        try:
            yield host
        finally:  # a rejection explains whatever else went wrong
            if checked:
                host.assert_nothing_rejected()
