"""What one step brought. The first row that fits judges a call, and a step is as good as its best call.

A call that was made before:

    its result has a new line                              MOVED
    it works at last, or works off a full batch            NEW
    ... other numbers, first time since the last news      NEW
    ... other numbers, which measure something             NEW, as in a download
    ... other numbers                                      COUNTING
    known lines, in a new mix                              NEUTRAL, as on a game's board
    nothing new, first time since a new change             NEUTRAL, as a test after an edit
    ... first time since the last news, and says only "ok" NEUTRAL, as a key that is pressed again
    ... first time since the last news                     AGAIN
    ... and not for the first time                         REPEAT

A new call that fails:

    with a new error                                       NEW
    with a known error, at a target that failed before     SAME_ERROR
    ... at another target, in a survey that was asked for  NEUTRAL
    ... at another target                                  MISS

A new call that succeeds:

    it rewords the to-do list, and ticks nothing off       AGAIN
    its tool writes, or its result has anything new        NEW, but MISS for a second try that only echoes its call
    it reads known lines at another offset                 AGAIN, and REPEAT from the third look
    the model only says again what it had said             RESTATED
    it is a second try: the same target, or a search tool  MISS, unless in a batch
    it has a new word, or changes something                NEW, as in a batch
    it is made of known words                              NEUTRAL
"""

from collections import deque
from enum import Enum

from msgspec import Struct

from dsh_guard.detect.stuck import signs
from dsh_guard.detect.stuck.arguments import Arguments, read_arguments
from dsh_guard.detect.stuck.novelty import FOOTER_LINES, Gain, Results, Seen, Vocabulary, wording_of
from dsh_guard.detect.stuck.speech import Speech
from dsh_guard.detect.stuck.steps import Call, Step

_STEPS_RECALLED = 4


class Verdict(Enum):
    """From the least sign of a stuck turn to the most. The values name the rules."""

    MOVED = "moved"
    NEW = "new"
    NEUTRAL = "neutral"
    COUNTING = "counting"
    MISS = "misses"
    AGAIN = "rereads"
    RESTATED = "restated"
    SAME_ERROR = "same-error"
    REPEAT = "repeats"


NEWS = frozenset({Verdict.MOVED, Verdict.NEW})
STALE = frozenset({Verdict.RESTATED, Verdict.SAME_ERROR, Verdict.REPEAT})  # evidence enough to end a turn
IDLE = STALE | {Verdict.COUNTING, Verdict.MISS, Verdict.AGAIN}  # enough for a note
_ORDER = list(Verdict)


class Judged(Struct, frozen=True):
    verdict: Verdict
    call: Call  # the one that the verdict rests on
    key: int  # equal for steps with the very same calls and results
    waits: bool = False  # these two are left unset for news
    changes: bool = False


def _aim(call: Call, given: Arguments) -> tuple[str, ...]:
    return call.name, *wording_of(given.target())


class Judge:
    def __init__(self, prompt: str) -> None:
        self._told_to_wait, self._surveys = signs.asks_to_wait(prompt), signs.asks_for_survey(prompt)
        self._failed_at, self._looked_at, self._worked, self._plans = Seen(), Seen(), Seen(), Seen()
        self._results, self._vocabulary = Results(), Vocabulary()
        self._calls, self._since_news, self._since_change = Seen(), Seen(), Seen()
        self._said: deque[Speech] = deque(maxlen=_STEPS_RECALLED)

    def judge(self, step: Step) -> Judged:
        calls = [(call, read_arguments(call.arguments)) for call in step.calls]
        speech = Speech([step.reasoning, step.text, *(given.comments for _, given in calls)])
        verdicts = [self._judge_call(call, given, speech) for call, given in calls]
        self._said.append(speech)
        verdict = min(verdicts, key=_ORDER.index)
        chosen = step.calls[verdicts.index(verdict)]
        key = hash(frozenset((call.name, given.text, call.result) for call, given in calls))
        if verdict in NEWS:
            return Judged(verdict, chosen, key)
        # A poll asks the same question again, so other calls under the same words are none, and nor is an edit.
        waits = not (verdict is Verdict.RESTATED or signs.edits(chosen) or signs.reports_an_end(chosen)) and (
            self._told_to_wait
            or signs.says_it_waits(speech.text)
            or any(signs.waits(call, given) for call, given in calls)
            or (verdict is not Verdict.MISS and any(map(signs.reports_a_wait, step.calls)))
        )
        changes = any(signs.changes(call, given) and not signs.failed(call) for call, given in calls)
        return Judged(verdict, chosen, key, waits, changes)

    def _judge_call(self, call: Call, given: Arguments, speech: Speech) -> Verdict:
        gain, key = self._results.gain(call.result, timed=signs.times(call, given)), (call.name, given.text)
        failed = signs.failed(call)
        works_at_last = not failed and self._worked.add(key)
        if not self._calls.add(key):
            return Verdict.NEW if works_at_last and gain is not Gain.LINES else self._judge_repeat(call, given, gain)
        words = self._vocabulary.new_words(f"{call.name}\n{given.text}")
        verdict = (
            self._judge_failure(call, given, gain) if failed else self._judge_success(call, given, gain, words, speech)
        )
        if verdict is Verdict.NEW:
            self._since_news = Seen()
            if not failed and signs.changes(call, given):
                self._since_change = Seen()
        self._since_news.add(key)
        self._since_change.add(key)
        return verdict

    def _judge_repeat(self, call: Call, given: Arguments, gain: Gain) -> Verdict:
        key = call.name, given.text
        after_change, after_news = self._since_change.add(key), self._since_news.add(key)
        if gain is Gain.LINES:
            return Verdict.MOVED
        if signs.drains(call, given):
            return Verdict.NEW
        if gain is Gain.FIGURES:
            return Verdict.NEW if after_news or signs.measures(call, given) else Verdict.COUNTING
        if self._results.is_new_screen(key, call.result):
            return Verdict.NEUTRAL
        if after_change or (after_news and signs.acknowledges(call)):
            return Verdict.NEUTRAL
        return Verdict.AGAIN if after_news else Verdict.REPEAT

    def _judge_failure(self, call: Call, given: Arguments, gain: Gain) -> Verdict:
        tried = not self._failed_at.add(_aim(call, given))
        if gain is not Gain.NOTHING and self._results.says_more(call.result, given.values):
            return Verdict.NEW
        if tried:
            return Verdict.SAME_ERROR
        return Verdict.NEUTRAL if self._surveys else Verdict.MISS

    def _is_second_try(self, call: Call, given: Arguments, *, in_a_batch: bool) -> bool:
        if not self._looked_at.add(_aim(call, given)):
            return not in_a_batch or signs.finds_nothing(call, given)
        return signs.searches(call) and not in_a_batch

    def _judge_success(self, call: Call, given: Arguments, gain: Gain, words: set[str], speech: Speech) -> Verdict:
        only_numbers = all(map(str.isdigit, words))
        if signs.plans(call):
            has_advanced = self._plans.add(given.values.count("completed"))
            return Verdict.AGAIN if gain is Gain.NOTHING and only_numbers and not has_advanced else Verdict.NEW
        if signs.writes(call):
            return Verdict.NEW
        changes, in_a_batch = signs.changes(call, given), self._surveys or signs.acknowledges(call)
        second_try = not changes and self._is_second_try(call, given, in_a_batch=in_a_batch)
        if gain is not Gain.NOTHING:
            only_echoes = second_try and not self._results.says_more(call.result, given.values)
            return Verdict.MISS if only_echoes else Verdict.NEW
        if signs.reads(call) and only_numbers and call.result.count("\n") > FOOTER_LINES:
            return Verdict.AGAIN if self._results.is_second_look(call.result) else Verdict.REPEAT
        if not in_a_batch and speech.restates(self._said) and not speech.names(words):
            return Verdict.RESTATED
        if second_try:
            return Verdict.MISS
        return Verdict.NEW if words or changes else Verdict.NEUTRAL
