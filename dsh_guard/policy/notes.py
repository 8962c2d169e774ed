"""What the guard says to the model."""

from dsh_guard.language import Text, ends_of

_QUOTED_HEAD, _QUOTED_TAIL = 2000, 6000

THINKING_LOOP = Text(
    "Your thinking began to repeat itself and was stopped. Do not go over the same ground again. "
    "Take the next concrete step now: call a tool, or give your answer.",
    "你的思考陷入了重复，已被中止。不要再重复同样的内容，现在直接进行下一步：调用工具或给出回答。",
)
ANSWER_LOOP = Text(
    "Your reply began to repeat itself and was stopped. Do not repeat anything that you have already written. "
    "Write only what is still missing, then finish.",
    "你的回答陷入了重复，已被中止。不要重复已经写过的内容，只写还缺少的部分，然后结束。",
)
CALL_LOOP = Text(
    "The arguments of your {tool} call began to repeat, so the call was dropped and did not run. "
    "Make the call again without the repetition.",
    "你对 {tool} 的调用参数陷入了重复，该调用已被丢弃，没有执行。请去掉重复内容后重新调用。",
)
IF_MEANT = Text(
    "But if the task really needs that text, write it again in full, and it will be let through.",
    "但如果任务确实需要这些内容，请完整地再写一次，这次会放行。",
)
NOISE = Text(
    "Your output stopped reading as language, and that part was removed. Go on from the last sound point, then finish.",
    "你的输出变得不成语句，那部分已被删去。请从最后正常的地方继续，然后结束。",
)
COPIES = Text(
    "Your reply held the same tool call many times over, so none of its calls ran. Make each call that you need once.",
    "你的回复里同一个工具调用重复了很多次，因此其中的调用都没有执行。需要的调用请各做一次。",
)
# The same note gets the same loop, so each further cut is put differently.
ANOTHER_WAY = (
    Text(
        "That happened again, so that line of thought is used up. Go straight to the next point, or to the end.",
        "又出现了同样的情况，这个思路已经走到头了。放下它，直接进入下一个要点或结尾。",
    ),
    Text(
        "Stop. Do not write any line a second time. Conclude now, in two or three new sentences or one tool call.",
        "停。任何一句话都不要再写第二遍。现在就用两三句新的话或一次工具调用来收尾。",
    ),
    Text(
        "Take a different approach from here on. Begin with a word that you have not used, and keep it short.",
        "从这里起换一种做法。用一个你还没用过的词开头，并且尽量简短。",
    ),
)
# Small models echo a longer note back, or discuss it.
CUT_OFF = Text("Write the rest of your answer.", "请接着写完你的回答。")
BROKE_OFF = Text("The answer above was cut off by a provider error.", "上面的回答因服务商故障而中断。")
FILE_CAPPED = Text(
    "Your {tool} call hit the output limit; above is the file so far. Write the rest of the file in your reply, "
    "inside one ```` code fence, with no tool call or remark. The pieces will be joined and saved for you.",
    "你对 {tool} 的调用达到了输出上限，上面是文件目前的内容。请在回复中写出文件的其余部分，"
    "放在一个 ```` 代码围栏里，不要调用工具，不要加说明。各部分会自动拼接并保存。",
)
CALL_CAPPED = Text(
    "Your {tool} call hit the output limit before it was complete, so it did not run. "
    "Do the work in smaller pieces: for example, write a short file first and then add to it.",
    "你对 {tool} 的调用在写完之前达到了输出上限，因此没有执行。请拆成几次较小的调用，例如先写入一部分，再逐步追加。",
)
CALLS_KEPT = Text(
    "Your last reply was cut off. Its complete tool calls have run; make any others that you still need.",
    "你上一条回复被截断了。其中完整的工具调用已经执行，如还需要其他调用请继续。",
)
THINKING_CAPPED = Text(
    "You reached the output limit while still thinking. Do not start over. "
    "Think as little as you can, and answer or act now.",
    "你还在思考时就达到了输出上限。不要从头再想，尽量少思考，现在就给出回答或采取行动。",
)
SILENCE = Text(
    "Your last reply had nothing in it that the user can see. Give your answer now, or call a tool.",
    "你上一条回复没有任何用户可见的内容。请现在给出回答，或调用工具。",
)
UNFINISHED = {
    "announced": Text(
        "You said what you would do next, and stopped. Do it now. If nothing is left to do, reply only: Done.",
        "你说了接下来要做什么，却停了下来。请现在就去做。如果已经没有要做的事，只回复：已完成。",
    ),
    "open_todos": Text(
        "Your to-do list has open items. Go on with them. If nothing is left for you to do, reply only: Done.",
        "你的待办列表还有未完成的事项，请继续。如果已经没有你要做的事，只回复：已完成。",
    ),
    "leaked_calls": Text(
        "Your tool call arrived as plain text, so it did not run. Make it again through the tool interface. "
        "If no call was meant, reply only: Done.",
        "你的工具调用以普通文本的形式出现，因此没有执行。请通过工具接口重新调用。如果本来就不是调用，只回复：已完成。",
    ),
}
LEAK_RUN = Text(
    "Your last tool call arrived as plain text, and was run for you. Go on with the task.",
    "你上一次工具调用以普通文本的形式出现，已代为执行。请继续完成任务。",
)
# Some providers take another model's tool calls only if the user has spoken since.
TAKE_OVER = Text("Go on with the task from where it stands.", "请从当前进度继续完成任务。")
RESUME = Text(
    "Your last turn stopped before it was finished. Go on with the task from where it stopped.",
    "你上一轮在完成之前中断了。请从中断处继续完成任务。",
)
LAST_TOOL = {
    "finished": Text("Your last tool call finished; do not repeat it.", "你最后一次工具调用已经完成，不要重复执行。"),
    "unknown": Text(
        "Your last tool call started but did not report back. Check what it did before you repeat it.",
        "你最后一次工具调用已经开始但没有返回结果。请先确认它的效果，再决定是否重试。",
    ),
    "not-started": Text("Your last tool call never started.", "你最后一次工具调用没有开始执行。"),
    "asked-user": Text("The user had not yet answered your last request.", "用户尚未答复你最后的请求。"),
}
NOT_A_LOOP = Text(
    "The user confirms that the repetition which was cut from your earlier reply was intended. "
    "Write that part again in full, and go on with the task.",
    "用户确认你之前被截断的重复内容是有意的。请把那部分完整地重新写出，并继续完成任务。",
)

_REPEAT_TAIL = Text("Start with these exact words:\n\n{tail}", "请一字不差地用下面的文字开头：\n\n{tail}")
_AFTER_TAIL = Text("Start with what comes directly after this:\n\n{tail}", "请从下面这段文字之后紧接着写：\n\n{tail}")
_THINKING = Text(
    "Your thinking so far, to build on rather than to repeat:\n\n<earlier_thinking>\n{thinking}\n</earlier_thinking>",
    "以下是你到目前为止的思考，请在此基础上继续，不要重复：\n\n<earlier_thinking>\n{thinking}\n</earlier_thinking>",
)


def with_tail(note: Text, tail: str, *, repeat: bool) -> Text:
    return note + (_REPEAT_TAIL if repeat else _AFTER_TAIL).format(tail=tail) if tail else note


def with_thinking(note: Text, thinking: str) -> Text:
    if not thinking:
        return note
    quote = _THINKING.format(thinking=ends_of(thinking, _QUOTED_HEAD, _QUOTED_TAIL, "\n[…]\n"))
    return Text("{quote}\n\n{note}", "{quote}\n\n{note}").format(quote=quote, note=note)
