"""dsh-guard scan"""

import json
from argparse import Namespace
from typing import Any

from msgspec import Struct

from dsh_guard.cli.inputs import json_lines, load_store, open_text
from dsh_guard.detect.loops.scanner import Scanner
from dsh_guard.detect.loops.verdict import Channel
from dsh_guard.storage.log import one_line

_CHUNK = 1 << 16
_REMEMBERED = 1 << 21
_SHOWN = 200


class Case(Struct):
    text: str
    id: Any = None
    channel: Channel | None = None
    prompt: str | None = None


def run(arguments: Namespace) -> int:
    settings = load_store().settings
    if arguments.json:
        for case in json_lines(arguments.file, Case):
            found = Scanner(settings, case.channel or arguments.channel, case.prompt or arguments.prompt).feed(
                case.text
            )
            cut, keep, rule = (found.cut, found.keep, found.rule) if found else (None, None, None)
            print(json.dumps({"id": case.id, "cut": cut, "keep": keep, "rule": rule}))
        return 0
    scanner = Scanner(settings, arguments.channel, arguments.prompt)
    recent, length, verdict = "", 0, None
    with open_text(arguments.file) as file:
        while not verdict and (chunk := file.read(_CHUNK)):
            recent, length = recent[-_REMEMBERED:] + chunk, length + len(chunk)
            verdict = scanner.feed(chunk)
    if not verdict:
        print(f"No loop in {length:,} characters ({arguments.channel} channel, {settings.preset} preset).")
        return 0
    keep, cut = (max(0, offset - length + len(recent)) for offset in (verdict.keep, verdict.cut))
    print(f"Cut after {verdict.cut:,} characters, keeping the first {verdict.keep:,}.")
    print(f"Why:     {verdict.why.en} ({verdict.handler}: {verdict.rule})")
    print(f"Kept:    {'…' * (verdict.keep > _SHOWN)}{one_line(recent[:keep][-_SHOWN:])}")
    print(f"Dropped: {one_line(recent[keep:cut][:_SHOWN])}{'…' * (cut - keep > _SHOWN)}")
    return 0
