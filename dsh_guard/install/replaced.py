"""The plugins that dsh-guard replaces: their keys, their defaults, and what each becomes here."""

import hashlib
from collections.abc import Callable
from typing import Any, NamedTuple

from dsh_guard.settings.schema import FILLER_PHRASES


class Key(NamedTuple):
    defaults: tuple[Any, ...]  # over the plugin's versions
    target: str = ""  # empty: nothing here corresponds
    convert: Callable[[Any], Any] = lambda value: value
    prevails: bool = False  # over the plugin's other keys that have the same target


class Plugin(NamedTuple):
    package: str
    ids: tuple[str, ...]  # loader ids, and namespaces in settings.yaml
    keys: dict[str, Key]
    ignored: tuple[str, ...] = ()  # statistics and derived values

    def is_in(self, package: str) -> bool:
        """Under any scope, or as a path."""
        return self.package.rpartition("/")[2] in package


class _Digest(str):
    """Equals the text that it is a digest of, so that another plugin's default wording need not be copied here."""

    def __eq__(self, text: object) -> bool:
        return hashlib.sha256("".join(str(text).split()).encode(errors="replace")).hexdigest().startswith(self)

    __hash__ = str.__hash__


_OLD_CHINESE = "好 好的 好嘞 对 对的 是 是的 行 嗯 可以 明白 收到 了解 执行 继续 确认 完成 搞定 写 查 看"
_OLD_ENGLISH = "ok,okay,sure,alright,right,yes,done,got it,let me go,let me do it,check it"
_OLD_PHRASES = [*(f"{word}。" for word in _OLD_CHINESE.split()), *(f"{words}." for words in _OLD_ENGLISH.split(","))]
_LOCAL_PROVIDERS = (
    "ollama,llama.cpp,llamacpp,llama-cpp,lmstudio,lm-studio,localai,vllm,sglang,mlx,tabby,koboldcpp,"
    "text-generation-webui"
)


def _phrases(fragments: list[str]) -> list[str]:
    """Our list, with what the user added to theirs and without what they took out."""
    theirs, original = ([p.strip().rstrip(".。").lower() for p in each] for each in (fragments, _OLD_PHRASES))
    kept = (phrase for phrase in FILLER_PHRASES if phrase in theirs or phrase not in original)
    return list(dict.fromkeys((*kept, *filter(None, theirs))))


def _rules(patterns: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        {
            "pattern": old["pattern"],
            "action": "retry",
            "match": "partial" if old.get("mode") == "contains" else "exact",
            "provider": "" if old.get("provider") == "*" else old.get("provider") or "",
            "enabled": old.get("enabled", True),
        }
        for old in patterns
    ]


def _from_ms(unit_ms: int) -> Callable[[Any], int]:
    return lambda milliseconds: int(-(-float(milliseconds) // unit_ms))


def _never_resume(scan_on_boot: object) -> int:
    if scan_on_boot is not False:
        raise TypeError
    return 0


PLUGINS = (
    Plugin(
        "dsh-repeat-guard",
        ("dsh-repeat-guard", "repeat-guard"),
        {
            "threshold": Key((1,), "repeat_guard.hits"),
            "inlineRepeat": Key((False,), "repeat_guard.inline"),
            "fragments": Key((_OLD_PHRASES,), "repeat_guard.phrases", _phrases),
            "resumeText": Key((_Digest("ff64f63c9892eb82"),), "repeat_guard.resume_text"),
            "resumeSummary": Key((_Digest("e74a4bb950c31f4d"),), "repeat_guard.summary"),
        },
        ("count",),
    ),
    Plugin(
        "dsh-dupguard",
        ("dupguard", "dsh-dupguard"),
        {
            "threshold": Key((10,), "dupguard.threshold"),
            "minUnitLength": Key((1,), "dupguard.min_unit"),
            "maxUnitLength": Key((80,), "dupguard.max_unit"),
            "stripWhitespace": Key((True,), "dupguard.strip_whitespace"),
            "ignoredChars": Key((["-", "|"], ["|", "-"]), "dupguard.ignored_chars", "".join),
            "ignoredSubstrings": Key(([],), "allow"),
            "monitorReasoning": Key((True,), "dupguard.reasoning"),
            "monitorToolArguments": Key((False,), "dupguard.tool_arguments"),
            "skipCodeBlocks": Key((True,)),
            "codeBlockMultiplier": Key((4,)),
            "thresholdMode": Key(("simple",)),
            "thresholdByLength": Key(("",)),
            "advancedThresholdFile": Key(("",)),
            "stopDecision": Key((True,)),
            "decisionTimeoutMs": Key((4000,)),
            "stopAtMultiplier": Key((2,)),
            "pauseDecisionOutput": Key((False,)),
            "localNoForcedStop": Key((True,)),
            "localProviderIds": Key((_LOCAL_PROVIDERS, _LOCAL_PROVIDERS.split(","))),
            "notifyOnStop": Key((True,)),
            "systemNotify": Key((False,)),
            "persistStopLog": Key((True,)),
            "stopLogFullContent": Key((False,)),
            "continuePrompt": Key(()),  # its default is not known, so a change cannot be told from it
        },
        ("detectionWindow",),
    ),
    Plugin(
        "@dsh-external/dsh-auto-continue",
        ("dsh-auto-continue",),
        {
            "maxAutoContinues": Key((5,), "auto_continue.max_continues"),
            "continueText": Key(("继续",), "auto_continue.text"),
            "delayMs": Key((300,), "auto_continue.delay_ms"),
            "logFile": Key(("",), "log_file"),
        },
    ),
    Plugin(
        "dsh-better-retry",
        ("dsh-better-retry",),
        {
            "patterns": Key(([],), "retry.rules", _rules),
            "rules": Key(([],), "retry.rules", lambda strings: _rules([{"pattern": text} for text in strings])),
            "disabledBuiltins": Key(([],)),
        },
    ),
    Plugin(
        "@frog755/dsh-client-auto-retry",
        ("auto-retry", "dsh-client-auto-retry"),
        {
            "graceMs": Key((5000,), "retry.grace_seconds", _from_ms(1000)),
            "cooldownMs": Key((20_000,), "retry.cooldown_seconds", _from_ms(1000)),
            "freshMs": Key((900_000,), "retry.resume_minutes", _from_ms(60_000)),
            "maxConsecutive": Key((4, 5), "retry.max_follow_ups"),
            "continueText": Key(("继续",), "auto_continue.text"),
            "scanOnBoot": Key((True,), "retry.resume_minutes", _never_resume, prevails=True),
            "echoWindowMs": Key((30_000,)),
            "maxBackoffMs": Key((300_000,)),
            "verbose": Key((True,)),
        },
    ),
)
