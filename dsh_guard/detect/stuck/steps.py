"""What the detector is shown: one reply of the model, and what its calls returned."""

from collections.abc import Sequence

from msgspec import Struct


class Call(Struct, frozen=True):
    name: str
    arguments: str  # as the model wrote them, so not always valid JSON
    result: str  # the text, which may be clipped, or only a digest of it
    error: bool = False
    seconds: float = 0


class Step(Struct, frozen=True):
    reasoning: str
    text: str
    calls: Sequence[Call]
