"""Caps this machine's real files at random tokens, takes them up as models do, and counts the wrong joins.

A join is wrong if the result differs from the file in any way, and lost if it lacks ink that the file has.
"""

import argparse
import gettext
import os
import random
import re
import statistics
import sysconfig
import time
from collections import Counter, defaultdict
from os.path import commonprefix
from pathlib import Path

from dsh_guard.seam import Diverged, Seam, file_rest
from tests.bench._report import heading, show
from tests.support.seams import applied, decide, taken_up

FENCED = {".py": "python", ".js": "js", ".h": "c", ".sh": "bash", ".json": "json", ".yaml": "yaml", ".csv": "csv",
          ".sql": "sql", ".css": "css", ".xml": "xml"}  # fmt: skip
LOOSE = {".md": "markdown", ".rst": "prose"}
LONGEST, LONGEST_WRITE = 2500, 20_000
TOKEN = re.compile(
    r"[^\r\n\w]?[A-Za-z_][a-z]{0,7}|[^\x00-\x7f]{1,2}|\d{1,3}| ?[^\s\w]{1,3}[\r\n]*|\s*[\r\n]+|\s+(?!\S)|.", re.S
)
HABITS = ("obeys", "quote", "next", "line", "over", "unrewound next", "unrewound line")


def read(path):
    if path.suffix != ".mo":
        return path.read_text("utf-8")
    with path.open("rb") as file:  # Chinese: the translations in a message catalogue
        return "\n".join(text for key, text in gettext.GNUTranslations(file)._catalog.items() if key)


def files(folders, rng):
    """Endless (text, kind, path), each kind of file in turn."""
    paths = defaultdict(list)
    for path in sorted(Path(top, name) for folder in folders for top, _, names in os.walk(folder) for name in names):
        chinese = path.suffix == ".mo" and "zh_" in str(path)
        if kind := "chinese" if chinese else FENCED.get(path.suffix) or LOOSE.get(path.suffix):
            paths[kind].append(path)
    texts = {}
    while paths:
        for kind, found in list(paths.items()):
            path = rng.choice(found)
            try:
                text = texts[path] = texts.get(path) or read(path)[:LONGEST].strip()
            except (OSError, ValueError):
                text = ""
            if len(text) >= 1000 and "```" not in text and "\r" not in text:
                yield text, kind, path
                continue
            found.remove(path)
            if not found:
                del paths[kind]
    raise SystemExit("No files of a known kind in those folders.")


def cap(text, rng):
    return rng.choice([token.end() for token in TOKEN.finditer(text) if 200 < token.end() < len(text) - 80])


def is_lost(whole, got):
    ink = iter("".join(got.split()))
    return not all(char in ink for char in "".join(whole.split()))


def replies(answer, cut, opening):
    noted, prefilled = Seam(answer[:cut], "note"), Seam(answer[:cut], "prefill")
    for habit in HABITS:
        yield habit, noted, answer[taken_up(noted, habit) :]
    for habit in ("quote", "line") if opening else ():
        yield f"fence + {habit}", noted, opening + answer[taken_up(noted, habit) :]
    for habit in ("next", "line", "over"):
        yield f"prefill, {habit}", prefilled, answer[taken_up(prefilled, habit) :]


def written(path, rng):
    """What becomes of a capped file whose rest comes bare, or wrapped and with remarks, or stops in mid-line."""
    text = read(path).rstrip() + "\n"
    if len(text) > LONGEST_WRITE:
        return
    cut, stop = sorted((cap(text, rng), cap(text, rng)))
    seam = Seam(text[:cut], "file")
    start = taken_up(seam, "obeys")
    wrapped = f"Here is the rest:\n\n````\n{text[start:]}````\n\nThe file is complete."
    half = text[start:stop].rstrip("\n") if "\n" not in text[stop - 1 : stop + 1] else ""
    for name, reply in (("bare", text[start:]), ("wrapped", wrapped), ("stops in mid-line", half)):
        if reply:
            found = file_rest(seam, reply, capped=False, path="" if path.suffix == ".mo" else path.name)
            yield f"file, {name}", "refused" if found is None else "exact" if seam.before + found == text else "wrong"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", default=[sysconfig.get_path("stdlib"), "/usr/share", "/usr/include"])
    parser.add_argument("--joins", type=int, default=50_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", action="store_true", help="print each wrong join")
    args = parser.parse_args()
    rng, counts, held, writes = random.Random(args.seed), defaultdict(Counter), defaultdict(list), defaultdict(Counter)
    joins, seconds = 0, 0.0
    for text, kind, path in files(args.folders, rng):
        opening = f"```{kind}\n" if kind in FENCED.values() else ""
        answer = f"Here is the file:\n\n{opening}{text}\n```\n\nThat is all." if opening else f"{text}\n\nThat is all."
        for way, seam, reply in replies(answer, cap(answer, rng), opening):
            began = time.process_time()
            outcome, waited = decide(seam, reply)
            seconds, joins = seconds + time.process_time() - began, joins + 1
            got = applied(seam.before, reply, outcome)
            lost = got != answer and is_lost(answer, got)
            counts[way].update(joins=1, wrong=got != answer, lost=lost, diverged=isinstance(outcome, Diverged))
            held[way].append(waited - getattr(outcome, "skip", 0))
            if args.show and got != answer:
                at = len(commonprefix([answer, got]))
                print(f"{way}: capped after {seam.before[-50:]!r}, got {got[max(0, at - 30) : at + 30]!r}, {outcome}")
        for way, outcome in written(path, random.Random(cap(text, rng))):
            writes[way][outcome] += 1
        if joins >= args.joins:
            break
    heading(f"{joins:,} joins, seed {args.seed}")
    for way, count in counts.items():
        figures = ", ".join(f"{count[name]} {name}" for name in ("joins", "wrong", "lost", "diverged"))
        show(way, f"{figures}; median {statistics.median(held[way]):.0f} new characters held back")
    for way, count in writes.items():
        show(way, ", ".join(f"{count[name]} {name}" for name in ("exact", "refused", "wrong")))
    show("CPU time a join, over all its questions", f"{seconds / joins * 1e6:.0f} µs")


if __name__ == "__main__":
    main()
