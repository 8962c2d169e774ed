"""What every rule may read besides its frame: the settings, the text so far, and where it stands."""

from dsh_guard.detect.loops.sources import Sources
from dsh_guard.detect.loops.verdict import Channel
from dsh_guard.detect.shape import Shape, shape_of, unescape
from dsh_guard.settings.schema import Settings

_SHORTEST_WINDOW = 65_536
_LOOSE_PIECES = 32
_GIVEN_DATA = 2.5
_QUOTABLE = 64  # this much of a sample in a source shows that it came from there


def squeeze(text: str) -> str:
    return "".join(text.casefold().split())


class Context:
    def __init__(self, settings: Settings, channel: Channel, sources: Sources) -> None:
        dup = settings.dupguard
        self.settings, self.channel, self.sources = settings, channel, sources
        self.finds_filler = settings.repeat_guard.enabled and channel == "reasoning"
        watched = {"reasoning": dup.reasoning, "text": True, "tool-args": dup.tool_arguments}
        self.finds_repeats = dup.enabled and watched[channel]
        self.patience = dup.patience / 100
        self.end = 0
        self.in_fence = False
        self.section = 0  # where the last fence opened or closed; a tool call is all one section
        self._window = max(dup.window, _SHORTEST_WINDOW)
        self._joined = ""
        self._pieces: list[str] = []

    def take(self, text: str) -> None:
        self.end += len(text)
        self._pieces.append(text)
        if len(self._pieces) > _LOOSE_PIECES:
            self._joined = "".join((self._joined[-self._window :], *self._pieces))
            self._pieces = []

    def pass_fence(self, position: int) -> None:
        self.in_fence = not self.in_fence
        if self.channel != "tool-args":
            self.section = position

    def recent(self, size: int) -> str:
        """The last characters of the stream, as far as the window reaches."""
        size, text = min(size, self._window), "".join(self._pieces)
        if size > len(text):
            return self._joined[len(text) - size :] + text
        return text[len(text) - size :]

    def since(self, start: int) -> str:
        return self.readable(self.recent(self.end - start))

    def readable(self, sample: str) -> str:
        return unescape(sample) if self.channel == "tool-args" else sample

    @property
    def verbatim(self) -> bool:
        return self.in_fence or self.channel == "tool-args"

    def shape(self, sample: str) -> Shape:
        return shape_of(sample, verbatim=self.verbatim)

    def given(self, sample: str) -> float:
        """Data that a source is full of is being carried over, if not to the letter, and may run longer."""
        return _GIVEN_DATA if self.sources.hold(sample, _QUOTABLE) else 1
