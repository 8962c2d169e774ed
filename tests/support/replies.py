"""Texts and scripted replies that many tests share."""

import re
from random import Random

PROSE = [
    "The importer reads each ledger once and keeps only the open items. ",
    "Those are grouped by supplier 🧾, then sorted by due date. ",
    "汇率按入账当天取值，而不是按付款日。",
    "Anything older than ninety days goes to a separate report. ",
    "Credit notes are matched last, because they can span invoices. ",
    "A dry run prints the totals without touching the database. ",
    "Rounding happens per line, which is what the auditors expect. ",
    "Finally the archive is compressed and signed. ",
    "Failures leave the previous export where it was.",
]
LEAD, REST, WHOLE = "".join(PROSE[:4]), "".join(PROSE[4:]), "".join(PROSE)
PLAN = "The failing test expects dates in UTC 🕒, but the parser keeps the local offset.\n"
UNIT = "I hope that helps you. "
ANSWER = "The task is finished."

DONE = {"text": ANSWER}
READ = {"tool": "read", "args": {"file_path": "notes.txt"}}
CAPPED = {"text": LEAD, "end": "length"}
BUSY = {"status": 503, "message": "Service Unavailable"}


def runaway(channel, text, **extra):
    """Slow enough that the cut always comes before the end, however busy the machine."""
    return {channel: text, "rate": 400, "end": "length", **extra}


ANSWER_LOOP = runaway("text", LEAD + UNIT * 1000)
THINKING_LOOP = runaway("reasoning", PLAN + "Let me do it.\n\n" * 1500)


def limited(seconds):
    return {"status": 429, "message": f"Rate limit reached. Please try again in {seconds}s."}


def essay(sentences, seed=0):
    """Prose in which no sentence comes twice."""
    words, random = re.findall("[a-z]+", WHOLE.lower()), Random(seed)
    return "".join(" ".join(random.sample(words, 11)).capitalize() + ". " for _ in range(sentences))
