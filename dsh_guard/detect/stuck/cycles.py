"""The very same steps with the very same results, round after round."""

from collections import deque

_LONGEST = 8  # steps


class Cycles:
    def __init__(self) -> None:
        self._recent: deque[int] = deque(maxlen=_LONGEST)
        self._matched = [0] * _LONGEST  # by period: steps in a row that equalled the one a period before
        self.period = self.rounds = self.steps = 0  # of the cycle that explains the most steps, in two rounds or more

    def see(self, key: int) -> None:
        for gap, earlier in enumerate(self._recent):
            self._matched[gap] = self._matched[gap] + 1 if earlier == key else 0
        self._recent.appendleft(key)
        self.period = self.rounds = self.steps = 0
        for period, matched in enumerate(self._matched, 1):
            if matched >= period and matched > self.steps - self.period:
                self.period, self.rounds, self.steps = period, matched // period + 1, period + matched
