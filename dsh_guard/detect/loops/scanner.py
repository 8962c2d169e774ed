"""Runs the rules over one block of a stream, and puts what they find through the gates.

The text is re-cut into frames at fixed offsets, and rules see nothing but whole frames. That is why no
chunking can change a verdict.
"""

from collections.abc import Iterable, Mapping

from dsh_guard.detect.loops.clauses import Splitter
from dsh_guard.detect.loops.context import Context, squeeze
from dsh_guard.detect.loops.exact import hung_up_on, is_exact_repeat, shortest_run
from dsh_guard.detect.loops.frames import Frame
from dsh_guard.detect.loops.rules import RULES
from dsh_guard.detect.loops.verdict import Channel, Finding, Verdict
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
        context = self._context = Context(settings, channel, prompt, earlier_cuts or {})
        # A hair trigger must look at every character.
        fine = (context.finds_filler and settings.repeat_guard.hits < _DEFAULT_HITS) or (
            context.finds_repeats and shortest_run(settings.dupguard) < 4 * _FRAME
        )
        self._frame = context.frame = 1 if fine else _FRAME
        self._allowed = [squeeze(text) or text for text in (*settings.allow, *allowed)]
        self._splitter = Splitter(escaped=channel == "tool-args")
        self._rules = [rule(context).see for rule in RULES if rule.applies(context)]
        self._unframed = ""

    def feed(self, text: str) -> Verdict | None:
        """Take the next piece of the block. After a verdict, the scanner is spent."""
        text, size = self._unframed + text, self._frame
        whole = len(text) - len(text) % size
        self._unframed = text[whole:]
        for start in range(0, whole, size):
            if verdict := self._see(text[start : start + size]):
                return verdict
        return None

    def abandoned(self) -> Verdict | None:
        """The stream broke with no status and no reason. Did the server hang up on a loop?"""
        context = self._context
        context.take(self._unframed)
        self._unframed = ""
        finding = hung_up_on(context) if context.finds_repeats else None
        return self._verdict(finding) if finding else None

    def _see(self, text: str) -> Verdict | None:
        context = self._context
        context.take(text)
        frame = Frame(text, context.end, self._splitter.feed(text, context.end))
        for see in self._rules:
            if (finding := see(frame)) and (verdict := self._verdict(finding)):
                return verdict
        for clause in frame.clauses:
            if "```" in clause.raw and clause.raw.count("```") % 2:
                context.in_fence = not context.in_fence
        return None

    def _verdict(self, finding: Finding) -> Verdict | None:
        context, kind = self._context, finding.kind
        if kind.near and context.settings.dupguard.threshold > _DEFAULT_THRESHOLD and is_exact_repeat(context):
            return None
        sample = squeeze(finding.sample) or finding.sample
        if any(text in sample for text in self._allowed):
            return None
        return Verdict(kind.name, context.end, finding.keep, finding.sample, finding.data, kind.handler, kind.why)
