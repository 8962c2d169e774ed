"""The doctor's check of `retry.fallback`."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

from dsh_guard.install.checks import Check
from dsh_guard.install.profiles import Mount
from dsh_guard.language import Text

_BUILT_IN_PROVIDERS = ("deepseek-official", "deepseek-account")
_PROVIDER_ROW = "llm-pi-ai"
_MALFORMED = Text(
    'The fallback {entry} is not of the form "provider/model".', "备用模型 {entry} 不是“服务商/模型”的格式。"
)
_KNOWN = Text("The fallback {entry} is one of DSH's models.", "备用模型 {entry} 是 DSH 已有的模型。")
_UNKNOWN = Text("The fallback {entry} is not one of DSH's models.", "备用模型 {entry} 不在 DSH 的模型之中。")
_UNLISTED = Text(
    "The fallback {entry} cannot be confirmed from the profile's files. Settings → Guard checks it against DSH's list.",
    "无法从配置文件确认备用模型 {entry}。“设置 → 守护”会对照 DSH 的模型列表检查。",
)
_FIX = Text(
    "Correct it in retry.fallback, or add the model in DSH's model settings.",
    "请在 retry.fallback 中修正，或在 DSH 的模型设置中添加该模型。",
)
_NEAREST = Text("Did you mean {nearest}?", "是否想写 {nearest}？")


class Catalogue(NamedTuple):
    """What is known of DSH's models."""

    models: Sequence[str]
    unlisted: Sequence[str] = ()  # providers whose models are known only to a running DSH
    more_providers: bool = False  # another plugin, or an expression, may add some


def catalogue_of(mounts: Sequence[Mount]) -> Catalogue:
    models, unlisted = [], [*_BUILT_IN_PROVIDERS]
    active = [mount for mount in mounts if not mount.disabled]
    more = any(mount.is_third_party for mount in active)
    for mount in active:
        providers: Any = mount.config.get("providers") if _PROVIDER_ROW in mount.id + mount.package else None
        for name, provider in providers.items() if isinstance(providers, dict) else ():
            if not isinstance(provider, dict):
                more = True
            elif isinstance(listed := provider.get("models"), list) and listed:
                models += [f"{name}/{model.get('id')}" for model in listed if isinstance(model, dict)]
            else:
                unlisted.append(name)
    return Catalogue(models, unlisted, more)


def check(entries: Sequence[str], catalogue: Catalogue) -> Iterator[Check]:
    listed_providers = {model.partition("/")[0] for model in catalogue.models}
    for entry in entries:
        provider, _, model = entry.partition("/")
        if not provider or not model:
            yield Check("fallback", _MALFORMED.format(entry=entry), _fix(entry, catalogue))
        elif entry in catalogue.models:
            yield Check("fallback", _KNOWN.format(entry=entry))
        elif provider in catalogue.unlisted or (catalogue.more_providers and provider not in listed_providers):
            yield Check("fallback", _UNLISTED.format(entry=entry), notable=True)
        else:
            yield Check("fallback", _UNKNOWN.format(entry=entry), _fix(entry, catalogue))


def _fix(entry: str, catalogue: Catalogue) -> Text:
    model = entry.split("/", 1)[-1]
    nearest = get_close_matches(entry, [*catalogue.models, *(f"{name}/{model}" for name in catalogue.unlisted)], n=1)
    return _NEAREST.format(nearest=nearest[0]) + _FIX if nearest else _FIX
