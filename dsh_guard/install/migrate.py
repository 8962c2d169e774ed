"""Carries over what users changed in the plugins that dsh-guard replaces. The old files are only ever read."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec import Struct

from dsh_guard.install.profiles import Mount, UnreadableError, mounts_of, profiles_in, read_yaml
from dsh_guard.install.replaced import PLUGINS, Key, Plugin
from dsh_guard.install.rivals import RIVAL
from dsh_guard.language import Text
from dsh_guard.settings.fields import SettingsError, Values, check_together, effective, field_named, with_preset
from dsh_guard.settings.store import Store
from dsh_guard.storage.paths import Home

_MERGED = ("allow", "retry.rules")
_NO_COUNTERPART = Text("No setting here means quite the same.", "这里没有含义相同的设置。")
_UNKNOWN_KEY = Text("This key is not known.", "无法识别该配置项。")
_WRONG_SHAPE = Text("Its value has an unexpected form.", "该值的格式不符合预期。")
_ALREADY_SET = Text("{key} already has another value here.", "{key} 在这里已设为其他值。")
_OVERRIDDEN = Text("{origin} has a different value, and comes first.", "{origin} 中的值不同且优先。")
_UNKNOWN_PLUGIN = Text("The settings of {package} are not known.", "无法识别 {package} 的设置。")


class Change(Struct):
    source: str
    key: str
    value: Any


class Left(Struct):
    source: str
    why: Text


class Plan(Struct):
    changes: list[Change] = []
    left: list[Left] = []  # what cannot be carried over
    applied: bool = False


def _basename(package: str) -> str:
    return package.rpartition("/")[2]


def _is(plugin: Plugin, mount: Mount) -> bool:
    """Unrelated plugins share ids, so the package decides wherever it is known."""
    return _basename(plugin.package) in mount.package if mount.package else mount.id in plugin.ids


def _sources(dsh_home: Path, plan: Plan) -> Iterator[tuple[str, Mount]]:
    """Profiles first, then the files of older hosts."""
    for profile in profiles_in(dsh_home):
        try:
            yield from ((f"profile {profile.name}", mount) for mount in mounts_of(profile))
        except UnreadableError as error:
            plan.left.append(Left(f"profile {profile.name}", error.text))
    for name in ("settings.yaml", "settings.yaml.imported"):
        try:
            sections = read_yaml(dsh_home / name)
        except UnreadableError as error:
            plan.left.append(Left(name, error.text))
            continue
        for namespace, config in sections.items() if isinstance(sections, dict) else ():
            if isinstance(config, dict):
                yield name, Mount(str(namespace), config=config)


def _carry(key: Key, old: Any, source: str, values: Values, plan: Plan) -> None:
    field = field_named(key.target)
    if (field.kind in ("list", "rules")) and not isinstance(old, list):
        raise TypeError
    value, current = field.check(key.convert(old)), with_preset(values)[field.key]
    if field.key in _MERGED:
        value = field.check([*current, *(item for at, item in enumerate(value) if item not in (*current, *value[:at]))])
    if value == current:
        return
    if field.key in values and field.key not in _MERGED:
        raise SettingsError(_ALREADY_SET.format(key=field.key))
    check_together(effective(values | {field.key: value}))
    values[field.key] = value
    plan.changes = [*(change for change in plan.changes if change.key != field.key), Change(source, field.key, value)]


def _plan(dsh_home: Path, values: Values) -> Plan:
    plan = Plan()
    first: dict[tuple[str, str], tuple[str, Any]] = {}
    for origin, mount in _sources(dsh_home, plan):
        plugin = next((plugin for plugin in PLUGINS if _is(plugin, mount)), None)
        if not plugin:
            if mount.config and RIVAL.search(mount.package or mount.id):
                plan.left.append(
                    Left(f"{origin}: {mount.id}", _UNKNOWN_PLUGIN.format(package=mount.package or mount.id))
                )
            continue
        for name, old in mount.config.items():
            source, key = f"{origin}: {mount.id}.{name}", plugin.keys.get(name)
            first_origin, first_value = first.setdefault((plugin.package, name), (origin, old))
            if name in plugin.ignored or old is None or (key and any(default == old for default in key.defaults)):
                continue
            try:
                if not key or not key.target:
                    raise SettingsError(_NO_COUNTERPART if key else _UNKNOWN_KEY)
                if old != first_value and key.target not in _MERGED:
                    raise SettingsError(_OVERRIDDEN.format(origin=first_origin))
                _carry(key, old, source, values, plan)
            except SettingsError as error:
                plan.left.append(Left(source, error.text))
            except (TypeError, ValueError, KeyError, AttributeError, OverflowError):
                plan.left.append(Left(source, _WRONG_SHAPE))
    return plan


def run(home: Home, store: Store, *, apply: bool) -> Plan:
    store.refresh()
    before = with_preset(store.values)
    plan = _plan(home.dsh, dict(store.values)) if home.dsh else Plan()
    if apply and plan.changes:
        store.change({c.key: c.value for c in plan.changes}, seen={c.key: before[c.key] for c in plan.changes})
        plan.applied = True
    return plan
