"""A stretch of steps that wait for something, with no news between them."""

from dsh_guard.detect.stuck.signs import SLOW_SECONDS

_CHECKS_PER_WAIT = 4  # steps that may follow a sleep and still belong to its round
_QUICK_ROUNDS = 30
_PAUSE_STEP_S = 0.5
_LONGEST_PAUSE_S = 30


class Wait:
    def __init__(self) -> None:
        self.rounds = 0
        self.seconds = 0.0
        self._checks_left = self._quick_rounds = 0
        self._quick = False
        self._last = self._paused = 0.0

    def see(self, waits: bool, now: float) -> bool:
        """Whether this step is a part of the wait."""
        self._checks_left = _CHECKS_PER_WAIT + 1 if waits else self._checks_left - 1
        if self._checks_left <= 0:
            return False
        took = now - self._last if self.rounds else 0
        self._quick = took - self._paused < SLOW_SECONDS
        if self._quick:
            self._quick_rounds += 1
        self.rounds += 1
        self.seconds += took
        self._last = now
        return True

    def pause(self) -> float:
        beyond = max(0, self._quick_rounds - _QUICK_ROUNDS) if self._quick else 0
        self._paused = min(beyond * _PAUSE_STEP_S, _LONGEST_PAUSE_S)
        return self._paused
