"""Runs the rules over one block of a stream.

The text is re-cut into frames at fixed offsets, and rules see nothing but whole frames. That is why no
chunking can change a verdict. Within a frame the rules go in a fixed order, filler first.
"""

from collections.abc import Callable, Iterable, Mapping

from dsh_guard.detect.loops import drift
from dsh_guard.detect.loops.clauses import Splitter
from dsh_guard.detect.loops.context import Context, squeeze
from dsh_guard.detect.loops.cycle import CycleRule
from dsh_guard.detect.loops.exact import ExactRule, shortest_run
from dsh_guard.detect.loops.filler import FillerRule
from dsh_guard.detect.loops.verdict import Channel, Verdict
from dsh_guard.settings.schema import Dupguard, RepeatGuard, Settings

_FRAME = 32
_DEFAULT_THRESHOLD = Dupguard().threshold
_DEFAULT_HITS = RepeatGuard().hits


class Scanner:
    def __init__(
        self,
        settings: Settings,
        channel: Channel,
        prompt: str = "",
        allowed: Iterable[str] = (),
        earlier_cuts: Mapping[str, int] | None = None,
    ) -> None:
        filler, dup = settings.repeat_guard, settings.dupguard
        finds_filler = filler.enabled and channel == "reasoning"
        finds_repeats = dup.enabled and {"reasoning": dup.reasoning, "tool-args": dup.tool_arguments}.get(channel, True)
        # A hair trigger must look at every character.
        fine = (finds_filler and filler.hits < _DEFAULT_HITS) or (finds_repeats and shortest_run(dup) < 4 * _FRAME)
        self._frame = 1 if fine else _FRAME
        context = self._context = Context(channel, prompt, earlier_cuts or {})
        self._allowed = [squeeze(text) or text for text in (*settings.allow, *allowed)]
        self._splitter = Splitter(escaped=channel == "tool-args")
        self._clause_rules: list[Callable[[str, int, int], Verdict | None]] = []
        self._exact = ExactRule(context, dup, self._frame) if finds_repeats else None
        self._drift: drift.DriftRule | None = None
        if finds_filler:
            rule = FillerRule(context, filler.phrases, filler.hits, inline=filler.inline, unlisted=filler.unlisted)
            self._clause_rules.append(rule.see)
        if finds_repeats and dup.near_repeats:
            self._clause_rules.append(CycleRule(context, dup.patience / 100).see)
            self._drift = drift.DriftRule(context, dup.patience / 100)
        self._exact_outranks = dup.threshold > _DEFAULT_THRESHOLD
        self._unframed = self._long_frame = ""
        self._end = 0

    def feed(self, text: str) -> Verdict | None:
        """Take the next piece of the block. After a verdict, the scanner is spent."""
        text, size = self._unframed + text, self._frame
        whole = len(text) - len(text) % size
        self._unframed = text[whole:]
        for start in range(0, whole, size):
            if verdict := self._see(text[start : start + size]):
                return verdict
        return None

    def _see(self, frame: str) -> Verdict | None:
        end = self._end = self._end + len(frame)
        clauses = self._splitter.feed(frame, end)
        for see in self._clause_rules if clauses else ():
            for clause, start in clauses:
                if (verdict := see(clause, start, end)) and self._stands(verdict):
                    return verdict
        for clause, _ in clauses:
            if "```" in clause and clause.count("```") % 2:
                self._context.in_fence = not self._context.in_fence
        if self._exact and (verdict := self._exact.see(frame, end)) and self._stands(verdict):
            return verdict
        if self._drift:
            self._long_frame += frame
            if not end % drift.FRAME:
                frame, self._long_frame = self._long_frame, ""
                if (verdict := self._drift.see(frame, end)) and self._stands(verdict):
                    return verdict
        return None

    def _stands(self, verdict: Verdict) -> bool:
        near = verdict.rule in ("cycle", "counter", "drift")
        if near and self._exact_outranks and self._exact and self._exact.is_following():
            return False
        sample = squeeze(verdict.sample) or verdict.sample
        return not any(text in sample for text in self._allowed)
