"""Settings by their dotted keys: checking a value, and building the effective settings."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin, get_type_hints
from unicodedata import normalize

import msgspec

from dsh_guard.language import Text
from dsh_guard.settings.schema import Rule, Settings

Kind = Literal["switch", "number", "choice", "text", "list", "rules"]
Values = dict[str, Any]  # by dotted key, as plain TOML values

_KINDS: dict[object, Kind] = {bool: "switch", int: "number", str: "text"}
_QUOTED = Text('"{label}"', "“{label}”")


class SettingsError(ValueError):
    """Any `values` fill the text. A Field among them goes by its key in `text`, and by its label in `labelled`."""

    def __init__(self, text: Text, **values: object) -> None:
        self.text = self.labelled = text
        if values:
            named = {name: value for name, value in values.items() if isinstance(value, Field)}
            self.text = text.format(**values | {name: field.key for name, field in named.items()})
            quoted = {name: _QUOTED.format(label=field.about["label"]) for name, field in named.items()}
            self.labelled = text.format(**values | quoted)
        super().__init__(self.text.en)


class Field(NamedTuple):
    key: str
    kind: Kind
    annotation: Any
    meta: msgspec.Meta
    default: Any

    @property
    def section(self) -> str:
        return self.key.rpartition(".")[0]

    @property
    def about(self) -> dict[str, Any]:
        return self.meta.extra or {}

    def under(self, preset: str) -> Any:
        return self.about["presets"].get(preset, self.default)

    @property
    def allowed(self) -> Text:
        meta = self.meta
        return {
            "switch": Text("true or false", "true 或 false"),
            "number": Text("a whole number from {low} to {high}", "{low} 到 {high} 之间的整数"),
            "choice": Text("one of {choices}", "{choices} 之一"),
            "text": Text("text of at most {most} characters", "不超过 {most} 个字符的文本"),
            "list": Text(
                "a list of at most {most} texts of 1 to 200 characters", "最多 {most} 项、每项 1 到 200 个字符的列表"
            ),
            "rules": Text(
                "at most {most} rules, each with a pattern and an action (retry, wait, probe or stop)",
                "最多 {most} 条规则，每条须有 pattern 和 action（retry、wait、probe 或 stop）",
            ),
        }[self.kind].format(low=meta.ge, high=meta.le, most=meta.max_length, choices=", ".join(self.about["choices"]))

    def check(self, value: Any) -> Any:
        """The value in its plain form. Quoted numbers, and any letter case in a keyword, mean what they say."""
        try:
            return plain(msgspec.convert(self._tidy(value), self.annotation, strict=False))
        except msgspec.ValidationError as error:
            problem = Text("{key} must be {allowed}, not {value}.", "{key} 必须是 {allowed}，而不是 {value}。")
            shown = repr(value)[:80]
            if self.kind in ("list", "rules"):  # too long to quote, and the error says which item
                problem = Text("{key} must be {allowed} ({value}).", "{key} 必须是 {allowed}（{value}）。")
                shown = str(error)
            raise SettingsError(problem, key=self, allowed=self.allowed, value=shown) from None

    def _tidy(self, value: Any) -> Any:
        if self.kind in ("choice", "switch", "number") and isinstance(value, str):
            return normalize("NFKC", value).strip().lower()  # a Chinese keyboard types full-width digits
        if self.kind == "rules" and isinstance(value, list):
            return [_tidy_rule(rule) if isinstance(rule, dict) else rule for rule in value]
        return value


def _tidy_rule(rule: dict[str, Any]) -> dict[str, Any]:
    named = {canonical(name): value for name, value in rule.items()}
    return named | {name: str(named[name]).strip().lower() for name in ("action", "match") if name in named}


def plain(value: Any) -> Any:
    built = msgspec.to_builtins(value)
    return list(built) if isinstance(built, tuple) else built


def canonical(key: str) -> str:
    return key.strip().lower().replace("-", "_").replace(" ", "_")


def _declared(struct: msgspec.Struct, prefix: str) -> Iterator[Field]:
    for name, annotation in get_type_hints(type(struct), include_extras=True).items():
        default = getattr(struct, name)
        if get_origin(annotation) is not Annotated:
            yield from _declared(default, f"{name}.")
            continue
        base, meta = get_args(annotation)
        sequence: Kind = "rules" if Rule in get_args(base) else "list"
        kind = _KINDS.get(base, "choice" if get_origin(base) is Literal else sequence)
        yield Field(prefix + name, kind, annotation, meta, plain(default))


@cache
def fields() -> dict[str, Field]:
    return {field.key: field for field in _declared(Settings(), "")}


def field_named(key: str) -> Field:
    if field := fields().get(canonical(key)):
        return field
    from difflib import SequenceMatcher

    def likeness(known: str) -> float:
        # The name counts for more than the section, which people get wrong or leave out.
        pairs = ((canonical(key), known), *[(canonical(key).rpartition(".")[2], known.rpartition(".")[2])] * 2)
        return sum(SequenceMatcher(None, a[:80], b).ratio() for a, b in pairs)

    problem = Text("There is no setting {key}. Did you mean {nearest}?", "没有 {key} 这项设置。是否想写 {nearest}？")
    nearest = max(fields(), key=likeness)
    if "." in key and "." not in nearest:
        problem += Text("It belongs above the first [section].", "它应写在第一个 [分区] 之前。")
    raise SettingsError(problem.format(key=key[:80], nearest=nearest))


def checked(table: Mapping[str, Any], prefix: str = "") -> Values:
    """The values of a nested table, as TOML gives it."""
    values: Values = {}
    for name, value in table.items():
        if isinstance(value, dict) and not prefix and canonical(name) not in fields():
            found = checked(value, f"{name}.")
        else:
            field = field_named(prefix + name)
            found = {field.key: field.check(value)}
        if twice := found.keys() & values.keys():
            raise SettingsError(Text("{key} is set twice.", "{key} 被设置了两次。").format(key=min(twice)))
        values |= found
    return values


def nested(values: Values) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in values.items():
        section, _, name = key.rpartition(".")
        (table.setdefault(section, {}) if section else table)[name] = value
    return table


def with_preset(values: Values) -> Values:
    preset = values.get("preset", Settings().preset)
    return {key: values.get(key, field.under(preset)) for key, field in fields().items()}


def effective(values: Values) -> Settings:
    return msgspec.convert(nested(with_preset(values)), Settings) if values else Settings()


def check_together(settings: Settings) -> None:
    dup = settings.dupguard
    if dup.min_unit > dup.max_unit:
        problem = Text(
            "{least} ({low}) must not exceed {most} ({high}).", "{least}（{low}）不能大于 {most}（{high}）。"
        )
        least, most = field_named("dupguard.min_unit"), field_named("dupguard.max_unit")
        raise SettingsError(problem, least=least, low=dup.min_unit, most=most, high=dup.max_unit)
    for route in settings.retry.fallback:
        if not all(part.strip() for part in route.partition("/")):
            problem = Text('{key}: write "{route}" as "provider/model".', "{key}：“{route}”应写作“服务商/模型”。")
            raise SettingsError(problem, key=field_named("retry.fallback"), route=route)
    for name in settings.retry.disabled_builtins:
        from dsh_guard.failures.causes import BY_NAME

        if name not in BY_NAME:
            problem = Text(
                "retry.disabled_builtins: there is no cause {name}. The causes are {known}.",
                "retry.disabled_builtins：没有 {name} 这个原因。可用的有 {known}。",
            )
            raise SettingsError(problem.format(name=name, known=", ".join(BY_NAME)))


def warnings(settings: Settings) -> dict[str, Text]:
    """Values that are allowed but do less than they seem to, by key."""
    dup = settings.dupguard
    if dup.window >= dup.threshold * dup.max_unit:
        return {}
    warning = Text(
        "The window is below threshold × longest unit ({needed}), "
        "so exact repeats of units over {reach} characters go unseen.",
        "窗口小于“阈值 × 最长单元”（{needed}），超过 {reach} 个字符的单元的完全重复将无法识别。",
    )
    return {"dupguard.window": warning.format(needed=dup.threshold * dup.max_unit, reach=dup.window // dup.threshold)}
