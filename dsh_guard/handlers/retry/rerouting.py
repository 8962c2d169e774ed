"""When a failure takes a route out of use, and which route comes next."""

from dsh_guard.failures import schedule
from dsh_guard.failures.classify import Classification
from dsh_guard.failures.schedule import GiveUp, Wait
from dsh_guard.policy import budget, fallback
from dsh_guard.policy.routes import Down
from dsh_guard.policy.scope import Scope

_OUTAGE_SECONDS = 60
# The request is at fault, and not the route. A refused request must not be taken to a model that might accept it.
_NOT_THE_ROUTE = ("content-filter", "context-overflow", "request-too-large", "bad-request", "repeated-calls")


def reroute(scope: Scope, found: Classification, plan: Wait | GiveUp) -> float | None:
    """Switch, if another route is the better bet. Returns the seconds to wait first."""
    session, routes = scope.session, fallback.chain(scope)
    current = session.detour or session.chosen
    others = [route for route in routes if route != current]
    if not others or budget.exhausted(session, scope.settings.budget):
        return None
    if found.cause in _NOT_THE_ROUTE:
        if found.cause == "content-filter" or not session.detour:
            return None
        session.shun(current, float("inf"))  # this fallback cannot take this history
    elif _is_out(scope, current, found, plan):
        scope.learn(current, down=_down(scope, found, plan))
    else:
        return None
    # One clock runs over all routes. Once it has run out, only a route that has not failed yet gets a try.
    limit = schedule.limit_for(found, scope.settings.retry, attended=scope.host.attended)
    left = limit.seconds - session.ledger.outage.waited_s.get(schedule.bucket(found), 0)
    if route := fallback.first_working(scope, [route for route in others if left > 1 or not scope.routes[route].down]):
        fallback.switch(scope, "retry", route, found.label)
        return 0
    soonest = fallback.first_back(scope, others)
    if not soonest or soonest[0] >= min(left, plan.seconds if isinstance(plan, Wait) else left):
        return None
    delay, route = soonest
    session.retry(probing=False)
    fallback.switch(scope, "retry", route, found.label, delay)
    return delay


def _is_out(scope: Scope, route: str, found: Classification, plan: Wait | GiveUp) -> bool:
    if isinstance(plan, GiveUp) or fallback.is_down(scope, route):
        return True
    outage = scope.session.ledger.outage
    on_this_route = sum(outage.waited_s.values()) - outage.switched_after_s
    is_long_wait = (found.action == "wait" and found.wait_s is None) or (found.wait_s or 0) > _OUTAGE_SECONDS
    return is_long_wait or on_this_route >= _OUTAGE_SECONDS


def _down(scope: Scope, found: Classification, plan: Wait | GiveUp) -> Down:
    now = scope.now.wall
    if found.wait_s and found.wait_s > _OUTAGE_SECONDS and found.action != "stop":
        return Down(found.label, now + found.wait_s, now + found.wait_s + 0.5)
    return Down(found.label, fallback.cooldown_end(scope), now + plan.seconds if isinstance(plan, Wait) else None)
