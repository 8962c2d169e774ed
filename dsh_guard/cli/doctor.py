"""dsh-guard doctor"""

from argparse import Namespace

import msgspec

from dsh_guard.install.doctor import examine
from dsh_guard.settings.store import Store
from dsh_guard.storage.log import one_line
from dsh_guard.storage.paths import Home


def run(arguments: Namespace) -> int:
    home = Home.find()
    diagnosis = examine(home, Store(home), profile=arguments.profile or "")
    if arguments.json:
        print(msgspec.json.encode(diagnosis).decode())
    else:
        for check in diagnosis.checks:
            verdict = "FAIL" if check.fix else "note" if check.notable else "ok"
            print(f"{verdict:5}{check.name:10}{one_line(check.finding.en)}")
            if check.fix:
                print(f"{'':15}Fix: {one_line(check.fix.en)}")
    return int(not diagnosis.ok)
