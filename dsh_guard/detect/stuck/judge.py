"""What one step brought. It is news if any of its calls is.

| the call | its result | verdict |
| --- | --- | --- |
| any | has a new line | NEW |
| made before | nothing new | REPEAT, or RECHECK the first time after a new change |
| made before | other numbers | COUNTING |
| another | a known error | SAME_ERROR |
| another | a known error, but about the new target | MISS |
| another read of a known file | nothing new | REPEAT |
| another, of known words only | nothing new | RESHUFFLE |
| another | nothing new | NEW, as in a batch; RESTATED if the model only says again what it had said |
"""

from collections import deque
from enum import Enum

from msgspec import Struct

from dsh_guard.detect.stuck import signs
from dsh_guard.detect.stuck.arguments import Arguments, read_arguments
from dsh_guard.detect.stuck.novelty import Gain, Results, Seen, Vocabulary, ends_of, words_of
from dsh_guard.detect.stuck.steps import Call, Step

_SAID = 1500  # characters of a step's words that are compared
_SPEECH = 15  # distinct words; fewer are a caption, which a healthy batch repeats too
_RESTATED_SHARE = 0.8
_STEPS_RECALLED = 4
_ERROR_SIZE = 600


class Verdict(Enum):
    """From the least sign of a stuck turn to the most. The values name the rules."""

    NEW = "new"
    RECHECK = "recheck"
    COUNTING = "counting"
    MISS = "misses"
    RESHUFFLE = "reshuffled"
    RESTATED = "restated"
    SAME_ERROR = "same-error"
    REPEAT = "repeats"


_ORDER = list(Verdict)


class Judged(Struct, frozen=True):
    verdict: Verdict
    key: int  # equal for steps with the very same calls and results
    waits: bool
    changes: bool
    call: Call  # the one that the verdict rests on


class Judge:
    def __init__(self) -> None:
        self._results, self._vocabulary = Results(), Vocabulary()
        self._calls, self._since_change, self._errors = Seen(), Seen(), Seen()
        self._said: deque[str] = deque(maxlen=_STEPS_RECALLED)

    def judge(self, step: Step) -> Judged:
        calls = [(call, read_arguments(call.arguments)) for call in step.calls]
        said = ends_of("\n".join([step.reasoning, step.text, *(given.comments for _, given in calls)]), _SAID)
        verdicts = [self._judge_call(call, given, said) for call, given in calls]
        self._said.append(said)
        verdict = min(verdicts, key=_ORDER.index)
        idle = verdict is not Verdict.NEW
        return Judged(
            verdict,
            hash(frozenset((call.name, given.text, call.result) for call, given in calls)),
            waits=idle and (any(signs.waits(*each) for each in calls) or signs.says_it_waits(said.rstrip())),
            changes=idle and any(signs.changes(call, given) and not signs.failed(call) for call, given in calls),
            call=step.calls[verdicts.index(verdict)],
        )

    def _judge_call(self, call: Call, given: Arguments, said: str) -> Verdict:
        gain = self._results.gain(call.result)
        failed = signs.failed(call)
        key = [(call.name, given.text)]
        if not self._calls.learn(key):
            first_look = self._since_change.learn(key)
            if gain is Gain.NOTHING:
                return Verdict.RECHECK if first_look else Verdict.REPEAT
            return Verdict.COUNTING if gain is Gain.FIGURES else Verdict.NEW
        words = self._vocabulary.new_words(f"{call.name}\n{given.text}")
        verdict = (
            self._judge_failure(call, given, gain) if failed else self._judge_success(call, given, gain, words, said)
        )
        if verdict is Verdict.NEW and not failed and signs.changes(call, given):
            self._since_change = Seen()
        self._since_change.learn(key)
        return verdict

    def _judge_failure(self, call: Call, given: Arguments, gain: Gain) -> Verdict:
        if gain is Gain.NOTHING:
            return Verdict.SAME_ERROR
        if len(call.result) > _ERROR_SIZE:
            return Verdict.NEW
        own_words = words_of(call.result) - words_of(ends_of(given.text, _SAID))
        return Verdict.NEW if self._errors.learn([frozenset(own_words)]) else Verdict.MISS

    def _judge_success(self, call: Call, given: Arguments, gain: Gain, words: set[str], said: str) -> Verdict:
        if gain is not Gain.NOTHING or signs.writes(call):
            return Verdict.NEW
        if signs.reads(call) and all(map(str.isdigit, words)):
            return Verdict.REPEAT
        if not signs.silent(call) and self._restates(said, words):
            return Verdict.RESTATED
        return Verdict.NEW if words or signs.changes(call, given) else Verdict.RESHUFFLE

    def _restates(self, said: str, new_in_call: set[str]) -> bool:
        words = words_of(said)
        if len(words) < _SPEECH:
            return False
        fresh = words - words_of("\n".join(self._said))
        names_its_item = 2 * len(fresh & new_in_call) >= len(new_in_call) > 0
        return len(fresh) <= (1 - _RESTATED_SHARE) * len(words) and not names_its_item
