"""Carries over what users changed in the plugins that dsh-guard replaces. The old files are only ever read."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from dsh_guard.install.profiles import Mount, UnreadableError, mounts_of, profiles_in, read_yaml
from dsh_guard.install.replaced import PLUGINS, Key, Plugin
from dsh_guard.install.rivals import is_rival
from dsh_guard.language import Text
from dsh_guard.settings.fields import Field, SettingsError, Values, check_together, effective, field_named, with_preset
from dsh_guard.settings.schema import SECTIONS
from dsh_guard.settings.store import Store
from dsh_guard.storage.paths import Home

_NO_COUNTERPART = Text("No setting here means quite the same.", "这里没有含义相同的设置。")
_UNKNOWN_KEY = Text("This key is not known.", "无法识别该配置项。")
_WRONG_SHAPE = Text("Its value has an unexpected form.", "该值的格式不符合预期。")
_ALREADY_SET = Text("{key} already has another value here.", "{key} 在这里已设为其他值。")
_OVERRIDDEN = Text("{origin} has a different value, and comes first.", "{origin} 中的值不同且优先。")
_UNKNOWN_PLUGIN = Text("The settings of {package} are not known.", "无法识别 {package} 的设置。")
_FOUND = Text("Settings that can be carried over: {n}.", "可导入 {n} 项设置。")
_IMPORTED = Text("Settings imported: {n}.", "已导入 {n} 项设置。")
_NONE_FITS = Text("None of the earlier settings can be carried over.", "旧设置均无法导入。")
_NOTHING = Text("There is nothing to import.", "没有可导入的设置。")
_INCOMPLETE = Text(
    "A file could not be read, so its settings were not considered.", "有文件无法读取，其中的设置未被考虑。"
)


class Change(Struct):
    source: str
    key: str
    value: Any
    label: Text  # the setting's, after its section's


class Left(Struct):
    source: str
    why: Text  # names settings by their keys
    labelled: Text  # the same, by their labels
    unreadable: bool = False  # a whole file, not one value


class Plan(Struct):
    changes: list[Change] = []
    left: list[Left] = []  # what cannot be carried over
    applied: bool = False
    summary: Text = _NOTHING

    def leave(self, source: str, why: Text, *, unreadable: bool = False) -> None:
        self.left.append(Left(source, why, why, unreadable))


class _Changed(NamedTuple):
    """A value that a user changed in an earlier plugin."""

    source: str
    key: Key
    old: Any


def _mounts(dsh_home: Path, plan: Plan) -> Iterator[tuple[str, Mount]]:
    """Profiles first, then the files of older hosts."""
    for profile in profiles_in(dsh_home):
        try:
            yield from ((f"profile {profile.name}", mount) for mount in mounts_of(profile))
        except UnreadableError as error:
            plan.leave(f"profile {profile.name}", error.text, unreadable=True)
    for name in ("settings.yaml", "settings.yaml.imported"):
        try:
            sections = read_yaml(dsh_home / name) or {}
            if not isinstance(sections, dict):
                raise UnreadableError(dsh_home / name, "it is not a mapping of sections")
        except UnreadableError as error:
            plan.leave(name, error.text, unreadable=True)
            continue
        for namespace, config in sections.items():
            if isinstance(config, dict):
                yield name, Mount(str(namespace), config=config)


def _plugin_of(mount: Mount) -> Plugin | None:
    """Unrelated plugins share ids, so the package decides wherever it is known."""
    return next((p for p in PLUGINS if (p.is_in(mount.package) if mount.package else mount.id in p.ids)), None)


def _changed(dsh_home: Path, plan: Plan) -> Iterator[_Changed]:
    """The values that have a counterpart here. The others go into the plan, with the reason."""
    first: dict[tuple[str, str], tuple[str, Any]] = {}
    for origin, mount in _mounts(dsh_home, plan):
        if not (plugin := _plugin_of(mount)):
            if mount.config and is_rival(mount.package or mount.id):
                plan.leave(f"{origin}: {mount.id}", _UNKNOWN_PLUGIN.format(package=mount.package or mount.id))
            continue
        for name, old in mount.config.items():
            source, key = f"{origin}: {mount.id}.{name}", plugin.keys.get(name)
            first_origin, first_value = first.setdefault((plugin.package, name), (origin, old))
            if name in plugin.ignored or old is None or (key and any(default == old for default in key.defaults)):
                continue
            if not key or not key.target:
                plan.leave(source, _NO_COUNTERPART if key else _UNKNOWN_KEY)
            elif old != first_value and not isinstance(old, list):
                plan.leave(source, _OVERRIDDEN.format(origin=first_origin))
            else:
                yield _Changed(source, key, old)


def _merged(field: Field, current: Any, theirs: Any) -> Any:
    """Add what their list adds to our default. Whatever the user has put in or taken out here stays so."""
    items = list(current)
    for item in theirs:
        if item not in items and item not in field.default:
            items.append(item)
    return field.check("".join(items) if field.kind == "text" else items)


def _carry(changed: _Changed, values: Values, plan: Plan) -> None:
    field, is_list = field_named(changed.key.target), isinstance(changed.old, list)
    if field.kind in ("list", "rules") and not is_list:
        raise TypeError
    value, current = field.check(changed.key.convert(changed.old)), with_preset(values)[field.key]
    if is_list and (field.key in values or not field.default):
        value = _merged(field, current, value)
    if value == current:
        return
    earlier = next((change for change in plan.changes if change.key == field.key), None)
    if earlier and not is_list:
        raise SettingsError(_OVERRIDDEN, origin=earlier.source)
    if field.key in values and not is_list:
        raise SettingsError(_ALREADY_SET, key=field)
    check_together(effective(values | {field.key: value}))
    values[field.key] = value
    if earlier:
        earlier.value = value
    else:
        plan.changes.append(Change(changed.source, field.key, value, _label(field)))


def _label(field: Field) -> Text:
    label: Text = field.about["label"]
    if not field.section:
        return label
    return Text("{section}: {label}", "{section}：{label}").format(section=SECTIONS[field.section], label=label)


def _plan(dsh_home: Path, values: Values) -> Plan:
    plan = Plan()
    for changed in sorted(_changed(dsh_home, plan), key=lambda each: not each.key.prevails):
        try:
            _carry(changed, values, plan)
        except SettingsError as error:
            plan.left.append(Left(changed.source, error.text, error.labelled))
        except (TypeError, ValueError, KeyError, AttributeError, OverflowError):
            plan.leave(changed.source, _WRONG_SHAPE)
    return plan


def _summary(plan: Plan) -> Text:
    incomplete = any(left.unreadable for left in plan.left)
    if plan.changes:
        found = (_IMPORTED if plan.applied else _FOUND).format(n=len(plan.changes))
    else:
        found = _NONE_FITS if plan.left else _NOTHING
    return found + _INCOMPLETE if incomplete else found


def run(home: Home, store: Store, *, apply: bool) -> Plan:
    store.refresh()
    before = with_preset(store.values)
    plan = _plan(home.dsh, dict(store.values)) if home.dsh else Plan()
    if apply and plan.changes:
        store.change({c.key: c.value for c in plan.changes}, seen={c.key: before[c.key] for c in plan.changes})
        plan.applied = True
    plan.summary = _summary(plan)
    return plan
