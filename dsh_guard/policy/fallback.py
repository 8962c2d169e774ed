"""Chooses among the user's own model and the fallback models that they named."""

from dsh_guard.language import Text, duration
from dsh_guard.policy.routes import Down
from dsh_guard.policy.scope import Scope
from dsh_guard.vocabulary import Handler

_ROOM_TO_ANSWER = 4096  # tokens

_SWITCHED = Text("{cause}: going on with {route}.", "{cause}：改用 {route} 继续。")
_SOONEST = Text("{cause}: trying {route} in {delay}.", "{cause}：{delay}后尝试 {route}。")
_RETURNED = Text("Back on {route}.", "已切回 {route}。")
_OUT_OF_USE = Text("The first model is out of use", "原模型暂不可用")


def chain(scope: Scope) -> list[str]:
    """The routes that could take the request, the user's own first."""
    settings, chosen, load = scope.settings.retry, scope.session.chosen, scope.session.load
    fitting = {
        model.route
        for model in load.fallbacks
        if (model.images or not load.images) and not 0 < model.window < load.tokens + _ROOM_TO_ANSWER
    }
    named = settings.fallback if settings.enabled else ()
    return list(dict.fromkeys((chosen, *(route for route in named if route in fitting))))


def cooldown_end(scope: Scope) -> float:
    return scope.now.wall + scope.settings.retry.return_minutes * 60


def _down(scope: Scope, route: str) -> Down | None:
    down = scope.routes[route].down
    return down if down and down.until > scope.now.wall else None


def is_down(scope: Scope, route: str) -> bool:
    return _down(scope, route) is not None


def first_working(scope: Scope, routes: list[str]) -> str | None:
    shunned = scope.session.root.errand.shunned
    return next(
        (route for route in routes if not _down(scope, route) and shunned.get(route, 0) <= scope.now.wall), None
    )


def first_back(scope: Scope, routes: list[str]) -> tuple[float, str] | None:
    """Of routes that are all down: how soon one is worth another try, and which."""
    downs = ((_down(scope, route), route) for route in routes)
    waits = [(max(0, down.retry_at - scope.now.wall), route) for down, route in downs if down and down.retry_at]
    return min(waits, key=lambda wait: wait[0], default=None)


def switch(scope: Scope, handler: Handler, route: str, cause: Text, delay: float = 0) -> None:
    scope.session.switch("" if route == scope.session.chosen else route)
    why = _SOONEST if delay >= 1 else _SWITCHED
    scope.show(handler, "switched", why.format(cause=cause, route=route, delay=duration(delay)), rule=route)


def choose(scope: Scope) -> bool:
    """Before a request: leave a route that is out of use, or return to it. True if the route changed."""
    chosen = scope.session.chosen
    routes, current = chain(scope), scope.session.detour or chosen
    # After a failure, the route was chosen with more knowledge than there is here.
    if current in routes and scope.session.ledger.outage.cause:
        return False
    best = first_working(scope, routes) or (current if current in routes else chosen)
    if best == current:
        return False
    if best == chosen:
        scope.session.switch("")
        scope.show("retry", "switched", _RETURNED.format(route=chosen), rule=chosen)
    else:
        down = _down(scope, chosen)
        switch(scope, "retry", best, down.cause if down else _OUT_OF_USE)
    return True
