"""Replies that stop on purpose: they ask, refuse, or wait. None of them is ever pushed on."""

from dsh_guard.detect.endings.prose import phrases

_NEAR = 500  # characters from the end in which a passing remark still governs the ending

# Addressed to the user, so it holds however long a list follows it.
_REQUEST = phrases(
    r"\b(?:could|can|would|will|do|did|are|have) you\b[^.!\n]{0,200}\?",
    r"\b(?:shall|should|may) (?:I|we)\b[^.!\n]{0,200}\?",
    r"\b(?:please|kindly) (?:\w+ly )?(?:provide|confirm|share|specify|tell|send|choose|select|pick|clarify|approve"
    r"|reply|give|upload|paste|advise)\b",
    r"请(?:你|您)?(?:先)?(?:问|提供|确认|告诉|告知|选择|回复|指示|批准|补充|发)|[你您][^。\n]{0,60}[？?]",
)
# A model that asks why, and at once sets out to see, is asking itself.
_WONDERING = phrases(
    r"\bwhy\b(?:(?!\byou|\bnot\b)[^?.\n])*\?(?=[^?]*\blet me (?!know))|为什么[^？。\n你您]*？(?=[^？]*让我)"
)
_TURN_TO_USER = phrases(
    r"\?(?![\w.=])|[？¿]",
    r"\blet (?:me|us) know\b|\btell me\b|\bsay (?:the word|so)\b|\bfeel free\b|\bup to you\b",
    r"\b(?:once|when|whenever|after|if|unless|until|as soon as|before) you\b",
    r"\byour (?:approval|confirmation|go-ahead|permission|decision|answer|reply|input|call|choice|ok|review)\b",
    r"\b(?:once|if|when|pending|upon|awaiting|needs?|requires?) (?:approv|confirm)",
    r"\bneeds? (?:you\b|your\b|to know\b)|\bfrom you\b|\byou(?:'ll| will)? (?:need|have) to\b",
    r"\bplease (?!wait|hold|give me a|bear|stand|note|allow)",
    r"(?:如果|若|等|待|一旦|只要|需要)[你您]|如(?:果)?(?:有)?需|告诉我|随时|[你您]的?(?:确认|同意|批准|决定|回复|指示)",
    r"(?:确认|同意|批准)后|(?:的话|没问题)，?我|要不要|是否(?:需要|继续|要)|[吗呢][。～]?\Z|(?<![申邀])请(?!稍|求|等)",
)
_REFUSAL = phrases(
    r"\bI(?: can't| cannot| won't| will not|(?:'m| am) (?:unable|not able|not going|not allowed) to) "
    r"(?:help|assist|comply|do|provide|share|support|fulfil|write|create|proceed|continue|complete|go)",
    r"\b(?:decline|refuse)\b",
    r"(?:不能|无法|不会|不便)(?:帮|协助|提供|满足|继续|完成|这[么样]做|为[你您])|我拒绝|恕",
)
_WAIT = phrases(
    r"\b(?:I'll|I will|I'm|I am|let me|let's|now|still|to) (?:just )?wait|(?:^|\. )waiting\b|\bawaiting\b",
    r"\bin the background\b|\bstill (?:running|building|in progress)\b|\b(?:report|check|get|come) back\b",
    r"\b(?:when|once|after|until|as soon as) (?:\S+ ){1,4}(?:finish|complete|done|ready|return|report|end|arrive)",
    r"\b(?:notified|notification)\b",
    r"等待|后台|[仍还](?:在|未)(?:运行|执行|进行|构建|结束)|(?:完成|结束|跑完|返回)(?:之"
    r"|以)?后[^。\n]{0,4}(?:我|再|会)|等[它其]",
)
_GIVING_UP = phrases(
    r"\b(?:can't|cannot|couldn't|could not|unable|not possible|blocked|denied|rejected|no access|sorry)\b",
    r"\b(?:stop(?:ping|ped)?|paus(?:e|ing|ed)) (?:here|there|for now)",
    r"\b(?:skipped|deferred|out of scope|as you asked)\b",
    r"无法|不能|没有权限|被拒绝|受阻|抱歉|先到这|暂停|跳过|按[你您]的要求",
)


def hands_over(words: str) -> bool:
    near = _WONDERING.sub("", words[-_NEAR:])
    return bool(_REQUEST.search(words) or _TURN_TO_USER.search(near) or _REFUSAL.search(near))


def waits(words: str) -> bool:
    return bool(_WAIT.search(words[-_NEAR:]))


def explains_stopping(words: str) -> bool:
    """It says why work is left undone."""
    return bool(_GIVING_UP.search(words))
