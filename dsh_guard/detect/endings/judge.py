"""Whether a reply left its turn unfinished. The first kind that fits is the verdict, the surest first."""

import re

from dsh_guard.detect.endings import intent, request
from dsh_guard.detect.endings.broken import stops_in_a_sentence, stops_in_code
from dsh_guard.detect.endings.consent import asks_consent, hangs_on_user
from dsh_guard.detect.endings.ending import Ending, Unfinished
from dsh_guard.detect.endings.errors import is_provider_error
from dsh_guard.detect.endings.handover import explains_stopping, hands_over, waits
from dsh_guard.detect.endings.leaks import leak_in_text, leak_in_thinking
from dsh_guard.detect.endings.prose import TAIL, own_words, sentences
from dsh_guard.detect.shape import weight
from dsh_guard.language import Text

_LEAK = Text("A tool call arrived as text.", "工具调用以文本形式出现。")
_LEAK_IN_THINKING = Text("A tool call was left in the thinking.", "工具调用留在了思考内容中。")
_ERROR = Unfinished("error_as_content", Text("The reply is a provider's error message.", "回复是服务商的错误信息。"))
_ONLY_THINKING = Unfinished("inline_thinking", Text("The reply holds only thinking.", "回复中只有思考内容。"))
_IN_CODE = Unfinished("broken_off", Text("The reply stops inside a code block.", "回复停在代码块中间。"))
_IN_A_SENTENCE = Unfinished("broken_off", Text("The reply stops in mid-sentence.", "回复停在句子中间。"))
_ANNOUNCED = Unfinished("announced", Text("The model announced an action and stopped.", "模型宣布行动后停了下来。"))
_CALL_LOST = Unfinished(
    "announced", Text("The provider reported a call, but none came.", "服务商报告有调用，但并未收到。")
)
_TODOS = Unfinished("open_todos", Text("The model stopped with to-dos open.", "模型停下时仍有未完成的待办。"))

_THINKING_OPENS = re.compile(r"\s*<(think|thinking|thought|reasoning)>")
_SHORTEST_QUOTE = 12  # a shorter sentence may be in the prompt by chance
_INK = re.compile(r"\S")


def unfinished(ending: Ending) -> Unfinished | None:
    text = ending.text
    if not _INK.search(text):
        leak = leak_in_thinking(ending)
        return Unfinished("leaked_calls", _LEAK_IN_THINKING, leak) if leak else None
    start = _answer_start(text)
    if not _INK.search(text, start):
        return _only_thinking(ending)
    if leak := leak_in_text(ending, start):
        return Unfinished("leaked_calls", _LEAK, leak)
    if is_provider_error(ending):
        return _ERROR
    return _stops_early(text[start:], ending)


def _answer_start(text: str) -> int:
    """Where the text goes on after thinking that the server left in it."""
    opened = _THINKING_OPENS.match(text)
    if not opened:
        # Some chat templates write the opening tag themselves.
        return len(text) if text[-100:].rstrip().endswith("\n</think>") else 0
    closing = f"</{opened[1]}>"
    end = text.find(closing)
    if end >= 0:
        return end + len(closing)
    return 0 if text[-100:].rstrip().endswith(("</answer>", "</result>")) else len(text)


def _only_thinking(ending: Ending) -> Unfinished | None:
    if request.asks_for(request.THINKING_TAGS, ending.prompt):
        return None
    # With its tag never closed, the thinking runs into the call.
    leak = leak_in_text(ending, 0)
    return Unfinished("leaked_calls", _LEAK, leak) if leak and leak.calls else _ONLY_THINKING


def _is_dictated(sentence: str, prompt: str) -> bool:
    return weight(sentence) >= _SHORTEST_QUOTE and sentence.rstrip(".。") in prompt


def _stops_early(answer: str, ending: Ending) -> Unfinished | None:
    if stops_in_code(answer):
        return _IN_CODE
    words = own_words(answer)
    last = "".join(sentences(words)[-1:])
    if hands_over(words) or _is_dictated(last, ending.prompt):
        return None
    if ending.expects_call and not (waits(words) or hangs_on_user(words)):
        return _CALL_LOST
    if request.asks_for(request.WORDING, ending.prompt) and not ending.calls_before:
        return None
    if stops_in_a_sentence(answer):
        return None if asks_consent(last) else _IN_A_SENTENCE
    return None if hangs_on_user(words) else _leaves_work(answer, words, last, ending)


def _leaves_work(answer: str, words: str, last: str, ending: Ending) -> Unfinished | None:
    announces = (
        intent.announces(words, at_work=ending.calls_before > 0)
        or intent.prints_its_command(answer[-TAIL:])
        or (ending.calls_before > 0 and intent.opens_a_step(answer[-TAIL:]))
    )
    if last.endswith((":", "：")) and not (ending.background_job and waits(last)):
        # No answer ends so, whatever was asked.
        return _ANNOUNCED if announces or ending.calls_before else _IN_A_SENTENCE
    if request.asks_for(request.PLAN, ending.prompt) or request.asks_for(request.WORDING, ending.prompt):
        return None
    if ending.background_job or waits(words):  # its next step may be meant for when the job wakes it
        return _ANNOUNCED if announces and intent.acts_at_once(last) and not waits(last) else None
    if announces:
        return _ANNOUNCED
    return _TODOS if ending.open_todos and not explains_stopping(words) else None
