"""What this process knows of each "provider/model", whichever conversation found it out."""

from collections.abc import Iterable
from ipaddress import ip_address
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import replace

from dsh_guard.language import Text
from dsh_guard.storage.entries import Route

_MOST = 1000
_LOCAL_SUFFIXES = (".local", ".lan", ".internal", ".localhost", ".home.arpa", ".ts.net")


class Down(Struct, frozen=True):
    cause: Text
    until: float  # it is passed over till then, while another route works
    retry_at: float | None  # the earliest that a try makes sense; None: only a person can mend it


class Facts(Struct, frozen=True):
    answered: bool = False
    prefills: bool | None = None
    finishes: bool | None = None  # whether it sends a finish reason
    refuses_prefill: bool = False
    refuses_temperature: bool = False
    down: Down | None = None


class Routes:
    def __init__(self, stored: Iterable[Route] = ()) -> None:
        self._facts = {route.name: Facts(route.answered, route.prefills) for route in stored}

    def __getitem__(self, name: str) -> Facts:
        return self._facts.get(name) or Facts()

    def learn(self, name: str, **facts: object) -> Route | None:
        """Returns what to store, if other processes should know of it."""
        old = self[name]
        new = self._facts[name] = replace(old, **facts)
        if len(self._facts) > _MOST:
            del self._facts[next(iter(self._facts))]
        lasting = (new.answered, new.prefills)
        return Route(name, *lasting) if name and lasting != (old.answered, old.prefills) else None


def is_self_hosted(url: str) -> bool:
    try:
        host = urlsplit(url).hostname or ""
    except ValueError:
        return False
    try:
        return not ip_address(host).is_global
    except ValueError:
        return bool(host) and ("." not in host or host.endswith(_LOCAL_SUFFIXES))
