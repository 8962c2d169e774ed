"""One seam: what the model is shown and asked, and how its reply meets the text.

1. Nothing that is there is deleted, but for blanks at its end.
2. The reply loses only what repeats the text character for character, and what it puts before such a repeat.
3. A reply that repeats nothing is joined as it comes.
4. A reply that begins to repeat and then goes another way is never glued on.
"""

from os.path import commonprefix
from typing import Literal

from dsh_guard.protocol import Join, More
from dsh_guard.seam import repeats
from dsh_guard.seam.anchor import Anchor, answer_anchor, file_anchor
from dsh_guard.seam.head import Head, UndecidedError
from dsh_guard.seam.layout import Layout
from dsh_guard.seam.openings import opening_of
from dsh_guard.seam.unaligned import Diverged, after_the_block, as_it_comes, as_new_matter, begins_a_sentence, left

Way = Literal["note", "prefill", "after-loop", "file"]

_LONGEST_WRAPPER = 300  # a remark and a fence before a file's anchor


class Seam:
    def __init__(self, before: str, way: Way) -> None:
        self.before, self.way = before, way
        self._layout = Layout.of(before)
        self._anchor = self._choose_anchor()
        self.shown = self._anchor.shown  # the model is shown before[:shown] as its own message
        self.quote, self.repeat = self._anchor.quote, self._anchor.repeat
        self.proven = False  # by the anchor or by prefill, once there is a join

    def _choose_anchor(self) -> Anchor:
        match self.way:
            case "note":
                return answer_anchor(self._layout)
            case "file":
                return file_anchor(self._layout)
            case "prefill":
                # Some templates trim last blanks, and tokenizers split them differently at the end of a text.
                return Anchor(len(self._layout.ink))
            case "after-loop":
                return Anchor(len(self.before))

    def join(self, head: str, *, final: bool) -> Join | More | Diverged:
        """Decide from the continuation's first characters, or ask for more of them."""
        ways = {"note": self._noted, "prefill": self._prefilled, "after-loop": self._after_loop, "file": self._file}
        self.proven = False
        try:
            return ways[self.way](Head(head, final))
        except UndecidedError as undecided:
            return More(undecided.length)

    def _repeat_at(self, head: Head, at: int) -> Join | None:
        layout, anchor = self._layout, self._anchor
        found = (
            repeats.restart(layout, head, at)
            or repeats.anchored(layout, anchor, head, at)
            or repeats.as_shown(layout, anchor, head, at)
            or repeats.overlap(layout, anchor, head, at)
        )
        if found and anchor.distinctive:
            self.proven = anchor.quote.strip() in head.text[: found.skip + len(layout.blanks)]
        return found

    def _noted(self, head: Head) -> Join | Diverged:
        layout = self._layout
        if found := self._repeat_at(head, 0):
            return found
        opening = opening_of(head, layout)
        for at in opening.starts:
            if found := self._repeat_at(head, at):
                return found
        if opening.new_block:
            return Diverged(after_the_block(layout))
        if found := repeats.cut_short(self._anchor, head, opening.sure):
            return found
        quoted = [len(self.before) - len(self.quote)] if self.repeat else []
        for start in dict.fromkeys((0, *quoted, layout.line_start)):
            if outcome := left(layout, head, opening.sure, start):
                return outcome
        if self.way == "after-loop":
            return as_new_matter(layout, head, opening.sure)
        return as_it_comes(layout, head, opening.sure, reopened=opening.reopened)

    def _after_loop(self, head: Head) -> Join:
        outcome = self._noted(head)
        return outcome.apart if isinstance(outcome, Diverged) else outcome

    def _prefilled(self, head: Head) -> Join | Diverged:
        layout = self._layout
        # Some servers send the open message back first, and one without prefill starts a new message.
        if found := repeats.restart(layout, head, 0):
            self.proven = True
            return found
        ours, theirs = layout.blanks, head.blanks(0)
        if "\n" not in theirs and (found := repeats.last_line(layout, head)):
            return found
        if not theirs:
            if layout.fence and head.has(0, f"{layout.fence[0].lstrip()}\n") and layout.fence["language"]:
                return self._noted(head)
            if outcome := left(layout, head, 0, 0):
                return outcome
            if begins_a_sentence(layout, head, 0):
                return Diverged(after_the_block(layout))
        self.proven = True
        if theirs.startswith(ours):
            return Join(len(ours))
        # The model was not shown our blanks, so its own replace them, unless they only complete an indentation.
        indents = "\n" in ours and "\n" not in theirs and layout.fragment + theirs != " "
        return Join(drop=0 if indents or not theirs else len(ours))

    def _file(self, head: Head) -> Join | Diverged:
        if self.repeat:
            quote = self.quote.lstrip()
            reach = len(self.before) + _LONGEST_WRAPPER
            if (at := head.text.find(quote, 0, reach)) < 0:
                if len(head.text) < reach:
                    head.wait(reach - len(head.text))
            elif len(wrapper_of(self, head.text[:at])) <= _LONGEST_WRAPPER:
                self.proven = True
                return Join(at + len(quote))
        return Diverged(Join())


def wrapper_of(seam: Seam, lead: str) -> str:
    """What a reply has before a file's anchor, less the part of the file that it repeats there."""
    earlier = seam.before[: len(seam.before) - len(seam.quote.lstrip())]
    return lead[: len(lead) - len(commonprefix([lead[::-1], earlier[::-1]]))]
