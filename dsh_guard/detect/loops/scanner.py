"""Runs the rules over one block of a stream, and puts what they find through the gates.

The text is re-cut into frames, at places that depend on the text alone, and rules see nothing but whole frames.
That is why no chunking can change a verdict. Most of a frame's cost is the same whatever its length, so frames are
long while nothing is afoot, and short once a cut may be near.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

from dsh_guard.detect.loops.clauses import Splitter
from dsh_guard.detect.loops.context import Context
from dsh_guard.detect.loops.exact import hung_up_on
from dsh_guard.detect.loops.frames import FRAME, LONG_FRAME, Clause, Frame, Rule
from dsh_guard.detect.loops.gates import Gates
from dsh_guard.detect.loops.rules import RULES
from dsh_guard.detect.loops.sources import Sources
from dsh_guard.detect.loops.verdict import Channel, Verdict
from dsh_guard.settings.schema import Settings


def _hints_at_fence(text: str) -> bool:
    """The context learns of a fence only when its frame is over."""
    return "``" in text or "~~" in text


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
        self._rules = [rule(context) for rule in RULES if not rule.long_frames and rule.applies(context)]
        self._suspicions = [rule.suspects for rule in self._rules if rule.quick]
        self._hair_triggers = [rule.room for rule in self._rules if rule.hair_trigger]
        self._unframed = self._long_text = ""
        self._long_clauses: list[Clause] = []
        self._size = FRAME  # the least that the next frame may be, but for a hair trigger
        self._hurried = False

    @cached_property
    def _long_rules(self) -> list[Rule]:
        """Most blocks end before they are needed."""
        return [rule(self._context) for rule in RULES if rule.long_frames and rule.applies(self._context)]

    def feed(self, text: str) -> Verdict | None:
        """Take the next piece of the block. After a verdict, the scanner is spent."""
        text, start = self._unframed + text, 0
        while len(text) - start >= self._size or self._hair_triggers:
            ahead = text[start : start + LONG_FRAME]
            size = self._frame_size(ahead)
            if size > len(ahead):
                break
            if verdict := self._see(ahead[:size]):
                self._unframed = ""
                return verdict
            start += size
        self._unframed = text[start:]
        return None

    def abandoned(self) -> Verdict | None:
        """The stream broke with no status and no reason. Did the server hang up on a loop?"""
        context = self._context
        context.take(self._unframed)
        self._unframed = ""
        finding = hung_up_on(context) if context.finds_repeats else None
        return self._gates.verdict(finding) if finding else None

    def _frame_size(self, ahead: str) -> int:
        """How long the next frame is, going by what has arrived of it."""
        size, to_go = self._size, LONG_FRAME - self._context.end % LONG_FRAME
        while size <= len(ahead) and size < to_go and not self._hurried and not self._alarms(ahead[:size][-FRAME:]):
            size += FRAME
        self._size = size
        for room in self._hair_triggers:
            size = min(size, room(ahead[:size]))
        return size

    def _alarms(self, latest: str) -> bool:
        for suspects in self._suspicions:
            if suspects(latest):
                return True
        return _hints_at_fence(latest)

    def _see(self, text: str) -> Verdict | None:
        context = self._context
        context.take(text)
        end = context.end
        clauses = self._splitter.feed(text, end)
        frame = Frame(text, end, clauses)
        self._size, self._hurried = FRAME - end % FRAME, _hints_at_fence(text)
        for rule in self._rules:
            if (finding := rule.see(frame)) and (verdict := self._gates.verdict(finding)):
                return verdict
            self._hurried |= rule.is_close
        if len(text) < LONG_FRAME:
            self._long_text += text
            self._long_clauses += clauses
        if not end % LONG_FRAME:
            if self._long_text:
                frame = Frame(self._long_text, end, self._long_clauses)
                self._long_text, self._long_clauses = "", []
            for rule in self._long_rules:
                if (finding := rule.see(frame)) and (verdict := self._gates.verdict(finding)):
                    return verdict
        for clause in clauses:
            if clause.is_fence:
                context.pass_fence(clause.start)
        return None
