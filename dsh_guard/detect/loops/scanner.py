"""Runs the rules over one block of a stream, and puts what they find through the gates.

The text is re-cut into frames, at places that depend on the text alone, and rules see nothing but whole frames.
That is why no chunking can change a verdict.
"""

from collections.abc import Iterable, Sequence

from dsh_guard.detect.loops.clauses import Splitter
from dsh_guard.detect.loops.context import Context
from dsh_guard.detect.loops.exact import hung_up_on
from dsh_guard.detect.loops.frames import FRAME, LONG_FRAME, Clause, Frame
from dsh_guard.detect.loops.gates import Gates
from dsh_guard.detect.loops.rules import RULES
from dsh_guard.detect.loops.sources import Sources
from dsh_guard.detect.loops.verdict import Channel, Verdict
from dsh_guard.settings.schema import Settings


class Scanner:
    def __init__(
        self,
        settings: Settings,
        channel: Channel,
        prompt: str = "",
        allowed: Iterable[str] = (),
        earlier_cuts: Sequence[Verdict] = (),
        sources: Sources | None = None,
    ) -> None:
        """`allowed` are the units that the user called no loop, and `earlier_cuts` those since their last message."""
        if sources is None:
            sources = Sources()
            sources.add(prompt)
        context = self._context = Context(settings, channel, sources)
        self._gates = Gates(context, prompt, allowed, earlier_cuts)
        self._splitter = Splitter(escaped=channel == "tool-args")
        rules = [rule(context) for rule in RULES if rule.applies(context)]
        self._rules = [rule.see for rule in rules if not rule.long_frames]
        self._long_rules = [rule.see for rule in rules if rule.long_frames]
        self._hair_triggers = [rule.room for rule in rules if rule.hair_trigger]
        self._unframed = self._long_text = ""
        self._long_clauses: list[Clause] = []

    def feed(self, text: str) -> Verdict | None:
        """Take the next piece of the block. After a verdict, the scanner is spent."""
        text, start, context = self._unframed + text, 0, self._context
        while True:
            size = FRAME - context.end % FRAME
            for room in self._hair_triggers:
                size = min(size, room(text[start : start + size]))
            if start + size > len(text):
                self._unframed = text[start:]
                return None
            if verdict := self._see(text[start : start + size]):
                self._unframed = ""
                return verdict
            start += size

    def abandoned(self) -> Verdict | None:
        """The stream broke with no status and no reason. Did the server hang up on a loop?"""
        context = self._context
        context.take(self._unframed)
        self._unframed = ""
        finding = hung_up_on(context) if context.finds_repeats else None
        return self._gates.verdict(finding) if finding else None

    def _see(self, text: str) -> Verdict | None:
        context = self._context
        context.take(text)
        end = context.end
        clauses = self._splitter.feed(text, end)
        frame = Frame(text, end, clauses)
        for see in self._rules:
            if (finding := see(frame)) and (verdict := self._gates.verdict(finding)):
                return verdict
        self._long_text += text
        self._long_clauses += clauses
        if not end % LONG_FRAME:
            frame = Frame(self._long_text, end, self._long_clauses)
            self._long_text, self._long_clauses = "", []
            for see in self._long_rules:
                if (finding := see(frame)) and (verdict := self._gates.verdict(finding)):
                    return verdict
        for clause in clauses:
            if "```" in clause.raw and clause.raw.count("```") % 2:
                context.pass_fence(clause.start)
        return None
