"""dsh-guard classify"""

import json
import time
from argparse import Namespace
from typing import Any

from msgspec import Struct

from dsh_guard.cli import UsageError
from dsh_guard.cli.inputs import json_lines, load_store, open_text
from dsh_guard.failures.classify import classify
from dsh_guard.language import duration
from dsh_guard.protocol import Failure
from dsh_guard.storage.log import one_line

_ACTIONS = {
    "retry": "try again, with backoff",
    "wait": "wait for the quota window to reset",
    "probe": "cannot tell; try three more times, slowly",
    "stop": "do not retry",
}


class Case(Struct):
    failure: Failure
    id: Any = None
    provider: str = ""


def run(arguments: Namespace) -> int:
    settings = load_store().settings.retry
    if arguments.json:
        for name in arguments.message or ["-"]:
            for case in json_lines(name, Case):
                found = classify(case.failure, settings, time.time(), case.provider or arguments.provider)
                print(json.dumps({"id": case.id, "action": found.action, "wait_s": found.wait_s, "cause": found.cause}))
        return 0
    message = " ".join(arguments.message)
    if message in ("", "-"):
        with open_text("-") as file:
            message = file.read()
    if not message.strip() and not arguments.status:
        raise UsageError("there is no message to classify")
    found = classify(Failure(message, status=arguments.status), settings, time.time(), arguments.provider)
    basis = "its wording" if found.recognised else f"its status, {found.status}" if found.status else "nothing known"
    print(f"Action: {found.action} ({_ACTIONS[found.action]})")
    print(f"Cause:  {found.label.en} ({found.cause})")
    print(f"Basis:  {f'your rule «{one_line(found.rule.pattern)}»' if found.rule else basis}")
    if found.wait_s is not None and found.action != "stop":
        print(f"Wait:   {duration(found.wait_s).en}, as the provider says")
    print(f"Hint:   {found.hint.en}")
    return 0
