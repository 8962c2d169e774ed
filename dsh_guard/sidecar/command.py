"""The /guard command, for one conversation."""

from msgspec import Struct

from dsh_guard.language import Language, Text
from dsh_guard.policy.guard import Guard
from dsh_guard.protocol import CommandCall, ConversationQuery
from dsh_guard.settings.fields import field_named
from dsh_guard.settings.schema import Settings

_USAGE = Text("Usage: /guard status, on, off or doctor.", "用法：/guard status、on、off 或 doctor。")
_ON = Text("The guard is on in this conversation ({preset}).", "本对话的守护已开启（{preset}）。")
_OFF = Text("The guard is off in this conversation.", "本对话的守护已关闭。")
_OFF_EVERYWHERE = Text(
    "The guard is switched off in Settings, for every conversation.", "守护已在设置中对所有对话关闭。"
)
_WARN_ONLY = Text("Loops are only recorded.", "循环只记录，不截断。")


class Reply(Struct):
    ok: bool
    text: Text
    language: Language


def run(guard: Guard, settings: Settings, call: CommandCall) -> Reply:
    """`doctor` is too slow for the decision path; the host asks for it separately."""
    language = guard.language(call.session)
    if call.word not in ("status", "on", "off", "doctor"):
        return Reply(False, _USAGE, language)
    if call.word in ("on", "off"):
        guard.switch(call.session, enabled=call.word == "on")
    if not settings.enabled:
        return Reply(True, _OFF_EVERYWHERE, language)
    if not guard.choices(ConversationQuery(call.session)).enabled:
        return Reply(True, _OFF, language)
    text = _ON.format(preset=field_named("preset").about["choices"][settings.preset])
    return Reply(True, text + _WARN_ONLY if settings.warn_only else text, language)
