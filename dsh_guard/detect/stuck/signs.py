"""What a call does, going by its name, its command and its result: fail, read, change something, or wait."""

import re
from functools import lru_cache

from dsh_guard.detect.loops.asked import asked_in
from dsh_guard.detect.stuck.arguments import Arguments
from dsh_guard.detect.stuck.novelty import ends_of
from dsh_guard.detect.stuck.steps import Call

SLOW_SECONDS = 10

_EDGES = 400  # characters of a result in which a status or an error is looked for
_TERSE = 160
_PROMPT = 8000  # the middle of a longer one is pasted material
_SURVEY_PROMPT = 2000

_READS = frozenset(["read", "view", "cat", "open"])
_WAITS = frozenset(["wait", "sleep", "poll", "watch"])
_PLANS = frozenset(["todo", "todos"])
_EDITS = frozenset(["edit", "replace", "patch"])
_WRITES = _EDITS.union(
    ["write", "insert", "append", "add", "create", "update", "set", "put", "post", "send", "save"],
    ["delete", "remove", "move", "copy"],
)
_CHANGING_COMMAND = re.compile(
    r">>(?! ?/dev/)|[ \"']> ?(?!/dev/)[\w~$\"'-]{0,80}[./][a-z_]|\bsed -i|-X ?(?:POST|PUT|PATCH|DELETE)"
    r"|\b(?:tee|mv|cp|rm|mkdir|touch|chmod|ln|patch|git (?:commit|apply|checkout|stash)|(?:Add|Set)-Content) "
)

_EXIT = re.compile(r"(?:exit code|exit status|exited with code|returncode)\W{1,3}(\d+)")
_ERROR = re.compile(r"\W{0,3}(?:error|fatal|failed|traceback|错误|失败)")
_ERROR_BODY = re.compile(  # an API's answer, which its tool does not flag
    r'"(?:success|ok)": ?false|"status": ?"(?:error|fail)|"error": ?(?:"[^"]|\{")'
    r'|"(?:err_?|error_?)?code": ?(?!2\d\d\b|0)-?\d+, ?"(?:err_?)?(?:msg|message)": ?"(?!ok|success|成功)'
)
_SILENT = re.compile(r"\s*(?:\(no output\)\s*)?(?:\[[^\]\n]*exit code[^\]\n]*\]\s*)?")
_ACKNOWLEDGED = re.compile(r"\b(?:ok|done|true|passed|success\w*|(?:creat|updat|sav|add|delet)ed)\b|成功|完成|通过")

_SEARCH = re.compile(r"\b(?:grep|rg|find|glob|search|select-string)\b")
_NO_HITS = re.compile(r"\b(?:no|0) (?:match|result|file|hit)|\[\]|(?:没有|未|无)(?:找到|匹配|结果)")
_NO_MEASURE = re.compile(
    r"error:|错误[:：]|(?:id\b|attempt|retry|try|moves|#|编号|重试|尝试|回合)\W{0,4}\w*\d|-(?=[a-f]*\d)(?=\d*[a-f])[\da-f]{5,}\b"
)
_TIMER = re.compile(r"bench|hyperfine|latency|\b(?:time|timeit|perf|ping|wrk)\b|压测|测速")
_TIMING = re.compile(r"\W*(?:real|time|took|elapsed|duration|latency|耗时|延迟)\W+\d")
_BATCH_SIZE = re.compile(r"(?:limit|batch|chunk|top|max|count)\w*(?:-size)?\W{1,3}(\d{2,})")
_WORKED_OFF = re.compile(r"affected|delete|update|purged|moved|migrated|archived|processed|删除|清理|迁移|处理|影响")

_SLEEP = re.compile(r"sleep[ (]+(?:-\w+ )?[\d$.]|\btimeout /t|\b(?:wait|watch)\b")
_TEST_FAILURE = re.compile(r"assert|traceback|panicked|test result|--- fail|\bexpected\b|断言")
_STATUS = re.compile(  # a field or a table's cell, which is more than a word somewhere
    r"(?:status|state|phase)\W{1,4}(?:\w+ing|queued|in[ _-]?progress)\b|\] running|no new output|containercreating"
    r"|(?:^|\t|  |\d )(?:pending|queued|in[ _-]?progress)(?:\t|  | \d|$)|状态\W{1,4}\w{2}中",
    re.MULTILINE,
)
_JOB_OVER = re.compile(r"\[status: (?:completed|killed|failed|exited)\b[^\]]*\]\s*\Z")
_NOT_YET = re.compile(
    r"still (?:run|work|build|process|pending)|in[ _-]?progress|not (?:yet|ready|finished)|try again"
    r"|(?:等待|排队|进行|运行|处理|构建|部署|启动|执行)中|尚未|未就绪|未完成|请稍[后候]"
)
_PENDING = re.compile(r"pending|queued")
_UNDER_WAY = re.compile(r"\b(?:runn|wait|build|start|process|deploy|provision|load|install)ing\b|\d%|正在")
_SAYS_SO = re.compile(
    r"\bwait(?:ing)? (?:for(?! (?:the )?(?:user|their|your))|until|a |another|longer|more)"
    r"|(?:keep|continue|still) (?:wait|poll)"
    r"|(?:继续|再|(?<!请)稍)等|等待(?!用户)|轮询"
)
_TOLD_TO_WAIT = re.compile(
    r"\b(?:wait (?:for|until|till)|poll(?:ing)?|keep an eye|repeatedly"
    r"|(?:watch|monitor|check|retry|rerun|repeat|keep \w+ing|batches|at a time)\b[^\n]{0,80}\b(?:until|till)"
    r"|every (?:(?:few |\d+ ?)(?:s|secs?|seconds?|mins?|minutes?)|second|minute))\b"
    r"|等待|等到|等它|轮询|盯着|反复|每隔|(?:监控|监视|观察|检查|查看|重试|一直|分批|重复|循环)[^。\n]{0,40}(?:直到|直至|为止)"
)
_TOLD_TO_SURVEY = re.compile(
    r"\bwhich (?:of|ones|\w+s (?:are|have|lack|do|don't|still|fail))\b|\baudit (?:the|our|all|every|each|these)\b"
    r"|\b(?:check|test|verify|try|probe|ping|visit|validate|go through) (?:\w+ ){0,2}(?:each|every|all)\b"
    r"|\b(?:dead|broken) (?:links|urls)\b|哪些|哪几个|逐[个一条]|挨个|死链"
    r"|(?:检查|核对|验证|测试)(?:一下)?(?:每|所有|全部)"
)
_TOLD_TO_REPEAT = re.compile(
    r"(?:\b(?:run|rerun|check|call|try|retry|repeat|execute|read|fetch|send|ping|test|do|append|add|press|roll)\b"
    r"|运行|执行|检查|调用|重复|读|跑|试|发|查|追加)"
    r"[^\n。]{0,80}?(?:\btimes\b|\dx\b|[\d一两二三四五六七八九十百千] ?[次遍])"
)


@lru_cache(maxsize=256)
def _verbs(tool: str) -> frozenset[str]:
    return frozenset(word.lower() for word in re.findall(r"[A-Z]?[a-z]+", tool))


def _silent(call: Call) -> bool:
    return len(call.result) <= _TERSE and bool(_SILENT.fullmatch(call.result))


def acknowledges(call: Call) -> bool:
    """The result only says that the call worked, so it is the same for every item of a batch."""
    return _silent(call) or (len(call.result) <= _TERSE and bool(_ACKNOWLEDGED.search(call.result.lower())))


def failed(call: Call) -> bool:
    """An exit code with no message is no failure: it is how `grep` and `test` say no."""
    if call.error:
        return True
    edges = ends_of(call.result, _EDGES).lower()
    code = _EXIT.search(edges)
    if code:
        return bool(code[1].strip("0")) and not _silent(call)
    is_body = edges.startswith("{") and len(call.result) <= _EDGES
    return bool(_ERROR.match(edges) or (is_body and _ERROR_BODY.search(edges)))


def reads(call: Call) -> bool:
    return not _READS.isdisjoint(_verbs(call.name))


def edits(call: Call) -> bool:
    return not _EDITS.isdisjoint(_verbs(call.name))


def plans(call: Call) -> bool:
    return not _PLANS.isdisjoint(_verbs(call.name))


def searches(call: Call) -> bool:
    """By a query that can be reworded. `grep` often finds nothing new in healthy work."""
    return "search" in _verbs(call.name)


def writes(call: Call) -> bool:
    return not _WRITES.isdisjoint(_verbs(call.name))


def changes(call: Call, arguments: Arguments) -> bool:
    return writes(call) or bool(_CHANGING_COMMAND.search(ends_of(arguments.values, _EDGES)))


def waits(call: Call, arguments: Arguments) -> bool:
    if call.seconds >= SLOW_SECONDS or not _WAITS.isdisjoint(_verbs(call.name)):
        return True
    return not writes(call) and bool(_SLEEP.search(ends_of(arguments.text, _EDGES).lower()))


def reports_a_wait(call: Call) -> bool:
    """The longer a result, the likelier it holds such a word by chance, and a failure may quote anything."""
    edges = ends_of(call.result, _EDGES).lower()
    if writes(call) or _TEST_FAILURE.search(edges):  # a list of todos is full of "pending"
        return False
    if _STATUS.search(edges):
        return True
    terse = len(edges) <= _TERSE
    if failed(call):
        return terse and bool(_NOT_YET.search(edges))
    if len(call.result) > _EDGES:
        return False
    return bool(_NOT_YET.search(edges) or _PENDING.search(edges) or (terse and _UNDER_WAY.search(edges)))


def reports_an_end(call: Call) -> bool:
    """The job that it asks about is over, so there is nothing to wait for."""
    return bool(_JOB_OVER.search(call.result[-_TERSE:]))


def measures(call: Call, arguments: Arguments) -> bool:
    """Its numbers tell how far something has come. Those of a failure, a change or an id only count the calls."""
    return not (failed(call) or changes(call, arguments) or _NO_MEASURE.search(ends_of(call.result, _EDGES).lower()))


def times(call: Call, arguments: Arguments) -> bool:
    """It is made for the duration that it reports."""
    is_timer = _TIMER.search(f"{call.name} {arguments.values[:_TERSE]}".lower())
    return bool(is_timer or _TIMING.match(call.result[:_TERSE].lower())) and not failed(call)


def drains(call: Call, arguments: Arguments) -> bool:
    """It worked off a full batch, as "DELETE … LIMIT 500" does, so the same call will find other items next."""
    if len(call.result) > _EDGES or failed(call) or not _WORKED_OFF.search(call.result.lower()):
        return False
    return not set(_BATCH_SIZE.findall(arguments.text[:_PROMPT].lower())).isdisjoint(re.findall(r"\d+", call.result))


def finds_nothing(call: Call, arguments: Arguments) -> bool:
    if len(call.result) > _TERSE or not (_silent(call) or _NO_HITS.search(call.result.lower())):
        return False
    return bool(_SEARCH.search(" ".join((*_verbs(call.name), arguments.values[:_EDGES].lower()))))


def says_it_waits(words: str) -> bool:
    return bool(_SAYS_SO.search(words[-_EDGES:].lower()))


def asks_to_wait(prompt: str) -> bool:
    return bool(_TOLD_TO_WAIT.search(ends_of(prompt, _PROMPT).lower()))


def asks_for_survey(prompt: str) -> bool:
    """Many targets are to be tried, and a failure is one of the answers. In a long brief such words are a detail."""
    return len(prompt) <= _SURVEY_PROMPT and bool(_TOLD_TO_SURVEY.search(prompt.lower().partition("\n\n")[0]))


def repeats_asked(prompt: str) -> int:
    requests = _TOLD_TO_REPEAT.findall(ends_of(prompt, _PROMPT).lower())
    return asked_in("\n".join(requests)).copies
