"""dsh-guard config"""

import json
import sys
import tomllib
from argparse import Namespace
from contextlib import suppress
from typing import Any

import tomli_w

from dsh_guard.cli import UsageError
from dsh_guard.settings.fields import SettingsError, field_named, nested, warnings, with_preset
from dsh_guard.settings.store import Store
from dsh_guard.storage.log import one_line
from dsh_guard.storage.paths import Home


def _assignment(key: str, value: Any) -> str:
    return f"{key} = {json.dumps(value, ensure_ascii=False)}"


def _parse(key: str, typed: str) -> Any:
    if field_named(key).kind not in ("list", "rules"):
        return typed
    for parse in (json.loads, lambda text: tomllib.loads(f"value = {text}")["value"]):
        with suppress(ValueError, RecursionError):
            return parse(typed)
    example = '[{pattern = "warming up", action = "retry"}]' if field_named(key).kind == "rules" else '["a", "b"]'
    raise UsageError(f"{key} takes a list in TOML or JSON, such as '{example}'")


def _show(store: Store, key: str) -> None:
    values = with_preset(store.values)
    if key:
        key = field_named(key).key
        print(_assignment(key, values[key]))
        return
    print(f"# {store.path}\n# Set there: {', '.join(store.values) or 'nothing'}\n")
    print(tomli_w.dumps(nested(values)), end="")


def _import(home: Home, store: Store, *, apply: bool) -> None:
    from dsh_guard.install import migrate

    plan = migrate.run(home, store, apply=apply)
    for change in plan.changes:
        print(one_line(f"{_assignment(change.key, change.value)}    from {change.source}"))
    for left in plan.left:
        print(one_line(f"Not carried over: {left.source}. {left.why.en}"))
    print(plan.summary.en)
    if plan.changes:
        print(f"Imported into {store.path}." if plan.applied else "This is a preview. Add --apply to import it.")


def run(arguments: Namespace) -> int:
    home = Home.find()
    store = Store(home)
    try:
        if arguments.action == "import":
            _import(home, store, apply=arguments.apply)
        elif arguments.action == "reset" and arguments.all:
            store.change(dict.fromkeys(store.values))
            print("Every setting is back at its default.")
        else:
            if arguments.action in ("set", "reset"):
                store.change(
                    {arguments.key: _parse(arguments.key, arguments.value) if arguments.action == "set" else None}
                )
            _show(store, arguments.key)
    except SettingsError as error:
        raise UsageError(error.text.en) from None
    for warning in filter(None, (home.config_problem(), *warnings(store.settings).values())):
        print(f"dsh-guard: {warning.en}", file=sys.stderr)
    if store.problem:
        raise UsageError(f"{store.problem.en} The last good settings apply.")
    return 0
