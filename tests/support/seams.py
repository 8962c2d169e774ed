"""The bridge's side of a seam, and the ways in which models take up a text, without a host."""

from dsh_guard.protocol import More
from dsh_guard.seam import Diverged, Seam

NOTE = "Write the rest of your answer. Start with {}:\n\n{}"


def decide(seam, reply):
    """As the bridge does it: the head grows until the seam has seen enough. Also gives how much was held back."""
    size = 1
    while isinstance(outcome := seam.join(reply[:size], final=size > len(reply)), More):
        assert outcome.more > size <= len(reply)
        size = outcome.more
    return outcome, min(size, len(reply))


def applied(before, reply, outcome):
    join = outcome.apart if isinstance(outcome, Diverged) else outcome
    return before[: len(before) - join.drop] + join.insert + reply[join.skip :]


def joined(before, reply, way="note"):
    return applied(before, reply, decide(Seam(before, way), reply)[0])


def taken_up(seam, habit):
    """Where in its text a model with this habit begins its reply."""
    shown = seam.before[: seam.shown]
    match habit:
        case "next":
            return len(shown)
        case "line":
            return shown.rfind("\n") + 1
        case "over":
            return 0
        case "obeys":
            return len(seam.before) - len(seam.quote) if seam.repeat else len(seam.before)
        case "quote":  # whatever end of its own message it finds in the note
            note = NOTE.format("these exact words" if seam.repeat else "what comes directly after this", seam.quote)
            seen = shown.rstrip()
            quoted = next((n for n in range(min(len(seen), 400), 7, -1) if seen[-n:] in note), 0)
            return len(seen) - quoted if quoted else len(shown)
        case "unrewound next":  # it reads past the rewind, in the quote or on a host that shows the whole text
            return len(seam.before)
        case "unrewound line":
            return seam.before.rfind("\n") + 1
    raise ValueError(habit)
