"""Stuck turns, and the healthy ones that look like them. Results are worded as DSH's tools word them."""

import json
import random
import tracemalloc
from base64 import b64encode
from hashlib import sha256

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsh_guard.detect.stuck import Call, Progress, Step
from dsh_guard.settings.schema import Dupguard

TASK = "Please get on with the task."
PORTS = [f"{start}{end}" for start in ("north", "south", "east", "west", "old", "new") for end in ("haven", "quay", "dock", "pier", "cove", "wharf", "sound")]  # fmt: skip
CITIES = [f"{start}{end}" for start in "东西南北上下" for end in "港湾口岛滩洲桥"]
MUSING = (
    "The parser keeps the local offset although the test expects dates in UTC, so I should look at that part once more."
)
MUSING_ZH = "解析器保留了本地时区的偏移，而测试需要的是协调世界时，所以我应该再仔细看一遍那部分代码，然后才动手修改。"
NO_FILE = "[stderr]\ncat: vault/data.bin: No such file or directory\n[exit code: 1]"
RED = "FAILED tests/test_tides.py::test_dawn - assert 5 == 6\n1 failed in 0.31s\n[exit code: 1]"
N = range(40)


def call(name, result, error=False, seconds=0, **arguments):
    return Call(name, json.dumps(arguments), result, error, seconds)


def bash(command, result="(no output)", seconds=0, caption="Run a step"):
    return call("bash", result, seconds=seconds, command=command, description=caption)


def read(path="tides.txt", offset=1, limit=10):
    lines = "".join(f"{n}: berth {n} is free\n" for n in range(offset, offset + limit))
    footer = f"(Showing lines {offset}-{offset + limit - 1} of 900. Use offset={offset + limit} to continue.)"
    page = f"<path>/work/{path}</path>\n<type>file</type>\n<content>\n{lines}\n{footer}\n</content>"
    return call("read", page, file_path=path, offset=offset, limit=limit)


def edit(old, new, found=True):
    result = "The file /work/a.cfg has been updated successfully." if found else 'Error: old_string was not found in "/work/a.cfg"'  # fmt: skip
    return call("edit", result, not found, file_path="a.cfg", old_string=old, new_string=new)


def missing(path):
    return call("read", f'Error: cannot read "/work/{path}": not found', True, file_path=path)


def saying(words, *calls):
    return Step(words, "", calls)


def digest(text):
    return b64encode(sha256(text.encode()).digest()).decode()


def picture(shows):
    ref = {"attachmentId": f"sha256:{sha256(shows.encode()).hexdigest()}", "mediaType": "image/png", "bytes": 5120}
    return "Pressed.\n" + json.dumps({"type": "image", "attachment": ref})


def board(eaten):
    cells = " " * eaten + "@" + "." * (59 - eaten)
    return "\n".join(f"#{cells[at : at + 10]}#" for at in range(0, 60, 10))


def rounds(make, items=N):
    return [step for item in items for step in make(item)]


def play(steps, prompt=TASK, step_s=1, **settings):
    """Each finding, up to the end of the turn."""
    progress, now, findings = Progress(Dupguard(**settings), prompt), 0, []
    for step in steps:
        whole = step if isinstance(step, Step) else Step("", "", [step])
        now += step_s + sum(each.seconds for each in whole.calls)
        findings.append(progress.see(whole, now))
        now += findings[-1].pause_s
        if findings[-1].action == "end":
            break
    return findings


def actions(*args, **options):
    """The notes and the end, by the number of their step."""
    found = enumerate(play(*args, **options), 1)
    return {number: finding.action for number, finding in found if finding.action in ("note", "end")}


# fmt: off
STUCK = {
    "timestamps": ("repeats", [bash("./connect", f"10:04:{n:02}.{n}665 connection refused\n[exit code: 1]") for n in N]),
    "timestamps in a long log": ("repeats", [bash("./report", "".join(f"10:04:{n:02} line {k} of the report\n" for k in range(900))) for n in N]),
    "durations": ("repeats", [bash("pytest", RED.replace("0.31", f"0.{n}")) for n in N]),
    "request ids": ("repeats", [call("search", f'{{"hits": [], "request_id": "req_{PORTS[n]}"}}', query="tides") for n in N]),
    "a varied number": ("same-error", [bash(f"RETRIES={n} cat vault/data.bin", NO_FILE) for n in N]),
    "a varied flag": ("same-error", [bash(f"cat --{port} vault/data.bin", NO_FILE) for port in PORTS]),
    "an offset past the end": ("same-error", [call("read", f"Error: offset {n}00 is out of range", True, file_path="a", offset=100 * n) for n in N]),
    "a path that only grows": ("same-error", [bash(f"cat {'../' * n}a.yml", f"cat: {'../' * n}a.yml: not found\n[exit code: 1]") for n in N]),
    "the time in a log's name": ("repeats", [bash("npm i", f"Error: see _logs/2026-03-01T10_{n:02}_11_{n}07Z-debug.log") for n in N]),
    "a test about pending": ("repeats", [bash("pytest", RED.replace("5 == 6", f"{{'status': 'pending'}} == 6 in {n}s")) for n in N]),
    "a failure that says running": ("repeats", [bash("cargo test", f"running 1 test\nparse ... FAILED in {n}s\n[exit code: 101]") for n in N]),
    "pending in a long page": ("repeats", [bash("cat a.md", f"10:04:{n:02} pending orders\n" + "and more\n" * 90) for n in N]),
    "guessing edits": ("same-error", [edit(f"{port} opens {port[::-1]}", "noon", found=False) for port in PORTS]),
    "a failing edit and a reread": ("repeats", rounds(lambda n: [edit(" " * n + "opens", "noon", found=False), read()])),
    "rereads in any order": ("repeats", [read(offset=1 + 10 * (n * n // 3 % 3)) for n in N]),
    "rereads at any offset": ("repeats", [read(limit=20), *(read(offset=1 + n % 10, limit=11 - n // 10) for n in N)]),
    "shuffled batches": ("repeats", [saying("", *map(missing, random.Random(n).sample(PORTS[:12], 10))) for n in N]),
    "restated thinking": ("restated", [saying(MUSING, call("grep", "No matches found", pattern=port)) for port in PORTS]),
    "thinking in comments": ("restated", [bash(f"# {MUSING}\ncut -c{n}00- page.html", "<html>") for n in N]),
    "a timed test that fails": ("repeats", [bash("time pytest", RED.replace("0.31", f"0.{n}")) for n in N]),
    "a build that passes again": ("repeats", [bash("make", f"Finished the release build in 0.{n}s") for n in N]),
    "a process id": ("repeats", [bash("journalctl -n1", f"web nginx[{4100 + 7 * n}]: bind() failed") for n in N]),
    "an age": ("repeats", [bash("docker ps -a", f"api  Exited (1) {n + 2} minutes ago") for n in N]),
    "an error in the body": ("same-error", [call("book", '{"code": 40001, "msg": "organizer_id is missing"}', room="R8", timeout=n) for n in N]),
    "只有时间不同": ("repeats", [bash("./连接", f"2026年3月1日 10:04:{n:02} 错误：连接被拒绝，耗时 {n} 毫秒") for n in N]),
    "换参数，同样的错误": ("same-error", [call("查询", "错误：权限不足", 库="订单", 超时=n) for n in N]),
    "重复同一段思考": ("restated", [saying(MUSING_ZH, call("grep", "没有匹配项", pattern=city)) for city in CITIES]),
}

# Worth a note, but each has a healthy twin that cannot be told from it.
DOUBTFUL = {
    "guessed paths": ("misses", [missing(f"{port}.md") for port in PORTS]),
    "猜文件名": ("misses", [missing(f"{city}.md") for city in CITIES]),
    "links that all fail": ("misses", [bash(f"curl -f localhost/{port}", "Error: 404") for port in PORTS]),
    "numbered links that all fail": ("misses", [bash(f"curl -f localhost/item/{n}", "Error: 404") for n in N]),
    "targets in an option": ("misses", [bash(f"./check --id={n}", "Error: gone") for n in N]),
    "one edit that fails in each file": ("misses", [call("edit", "Error: read-only", True, file_path=port, old_string="a") for port in PORTS]),
    "one search in many spellings": ("misses", [call("grep", "No matches found", pattern="tide" + "." * n) for n in N]),
    "ever more context for no match": ("misses", [bash(f"grep -A{n} tide notes.txt") for n in N]),
    "reworded queries, the same hits": ("misses", [call("web_search", "Tides - Wikipedia\nTide tables", query=f"tides {port}") for port in PORTS]),
    "换关键词，总是查不到": ("misses", [call("search_refunds", f'{{"items": [], "took_ms": {n}}}', keyword=CITIES[n]) for n in N]),
    "ever more of a log that is short": ("misses", [bash(f"git log -{n}0 -- rate.rs", "9ac31f2 first import") for n in N]),
    "pages past the end": ("misses", [call("tickets", f'{{"items": [], "page": {n}, "more": false}}', page=n) for n in range(3, 40)]),
    "the same code under new comments": ("misses", [call("python", "Empty DataFrame", code=f"# try {port}\nprint(west)") for port in PORTS]),
    "a search that quotes its query": ("misses", [call("web_search", f"Results for {port}:\nTide tables", query=port) for port in PORTS]),
    "请稍等，换个理由再试": ("misses", [saying("请稍等。", call("退款", "错误：已过期", 理由=city)) for city in CITIES]),
    "a list that is only renumbered": ("rereads", [call("todo_write", "Updated", todos=[{"id": n, "content": "Fix it", "status": "pending"}]) for n in N]),
    "a game that only counts moves": ("counting", [call("act", f"The gate is locked.\nScore: 5  Moves: {n}", command="north") for n in N]),
    "a terminal that is taken": ("misses", [bash(f"ls {port}", "Error: the previous command is still running") for port in PORTS]),
    "a pod under ever new names": ("counting", [bash("kubectl get pods", f"worker-7dab{n:02} 0/1 CrashLoopBackOff") for n in N]),
    "a rising number": ("counting", [call("remember", f'{{"id": {n}}}', text="likes tea") for n in N]),
    "bad inputs, each named": ("misses", [saying(f"Now {port}.", bash(f"./check {port}", "Error: rejected")) for port in PORTS]),
    "one closer look at each part of a file": ("rereads", [read(limit=400), *(read(offset=1 + 10 * n) for n in N)]),
}

HEALTHY = {
    "paging": [read(offset=1 + 10 * n) for n in N],
    "a next-page tool": [call("next_page", "\n".join(f"{n},{k},{n * k}" for k in range(9))) for n in N],
    "a silent batch": [bash(f"mkdir -p port/{port}") for port in PORTS],
    "a silent batch under one speech": [saying(MUSING, bash(f"./register {port}")) for port in PORTS],
    "a numbered batch": [call("flight_status", "available", flight=f"HAT{n}") for n in N],
    "a batch that names its items": [saying(f"{MUSING} Now {port}.", call("status", "open", port=port)) for port in PORTS],
    "a batch under a caption": [saying("Checking the next port.", call("status", "open", port=port)) for port in PORTS],
    "a matrix of known words": [bash(f"./test {a} {b}", "fine") for a in PORTS[:7] for b in PORTS[:7]],
    "searches that say no": [bash(f"grep {port} notes.txt", "(no output)\n[exit code: 1]") for port in PORTS],
    "sensors that agree": [call("read_sensor", "0", channel=n) for n in N],
    "a download": [bash("du -m data.part", f"{37 * n}\tdata.part") for n in N],
    "a training log": [bash("tail -1 train.log", f"epoch {n} loss {2 / (n + 1):.4f}") for n in N],
    "分批迁移": [bash("./migrate --next", f"已处理 500 行，剩余 {500 * (40 - n)} 行") for n in N],
    "a sweep": [bash(f"./train --seed {n}", f"loaded\ncompiled\ntrained\nscore 0.{n}") for n in N],
    "edit and test": rounds(lambda n: [edit(f"n = {n}", f"n = {n + 1}"), bash("pytest", RED)]),
    "edit and many checks": rounds(lambda n: [bash(f"sed -i s/x/{n}/ a.c"), *(bash(f"make {port}", "up to date") for port in PORTS[:7])]),
    "miss then hit": rounds(lambda n: [edit(f"n={n}", "x", found=False), edit(f"n = {n}", f"n = {n + 1}")]),
    "an edit with an effect": [edit("END", "item\nEND")] * 12,
    "a status after each item": rounds(lambda port: [bash(f"./load {port}"), bash("git status", "clean")], PORTS),
    "one new call in each batch": [saying("", read(), read(f"{port}.txt")) for port in PORTS],
    "digests that differ": [call("next", digest(port)) for port in PORTS],
    "hex digests that differ": [call("next", sha256(port.encode()).hexdigest()) for port in PORTS],
    "a mirror that fails twice for each file": rounds(lambda n: [*[bash(f"curl -fO m/{n}.csv", "Error: 503")] * 2, bash(f"curl -fO m/{n}.csv")]),
    "numbered pages": [call("tickets", f'{{"items": ["{PORTS[n]}"], "page": {n}}}', page=n) for n in N],
    "pages of bare numbers": [call("ids", f"[{100 + 2 * n}, {101 + 2 * n}]", page=n) for n in N],
    "a check under each flag": [bash(f"./check --{port}", "ok") for port in PORTS],
    "slides": [call("press", picture(port), key="Right") for port in PORTS],
    "a benchmark": [bash("./bench --once", f"latency: 4{n}.0 ms") for n in N],
    "a timed command": [bash("time ./load", f"real\t0m1.{n}s") for n in N],
    "只有耗时的结果": [bash("./测一次", f"耗时 {40 + n} 毫秒") for n in N],
    "a board of known rows": [call("move", board(n), to="on") for n in range(60)],
    "a table that is emptied in batches": [call("sql", "Query OK, 5000 rows affected", query="DELETE FROM old LIMIT 5000")] * 40,
    "a list that is ticked off": [call("todo_write", "Updated", todos=[{"status": "completed" if k < n else "pending"} for k in N]) for n in N],
    "an API's code for success": [call("book", '{"code": 0, "msg": "booked"}', room=port) for port in PORTS],
    "逐个建目录": [saying(MUSING_ZH, bash(f"./登记 {city}", "登记成功")) for city in CITIES],
    "逐个查询": [saying("现在检查下一个港口的状态，看看是否还有空位。", call("查询", "有空位", 港口=city)) for city in CITIES],
}

POLLS = {
    "a sleep in the command": (TASK, [bash("sleep 1; ls deploy.ok", NO_FILE)]),
    "a sleep of its own": (TASK, [bash("sleep 2"), read(), bash("ls out", "a.o")]),
    "PowerShell": (TASK, [call("pwsh", "False", command="Start-Sleep -Seconds 2; Test-Path out")]),
    "a job": (TASK, [call("job_list", "bash-8a2e [bash] running — make")]),
    "a job's output": (TASK, [call("job_output", "(no new output)\n[status: running]", job_id="bash-8a2e")]),
    "a pending check": (TASK, [bash("gh pr checks", "lint\tpass\t12s\ntests\tpending\t0\n[exit code: 8]")]),
    "a refusal for now": (TASK, [bash("./fetch", "Error: the export is not ready")]),
    "a status in a long result": (TASK, [bash("./job", '{"state": "queued",\n' + '"step": null,\n' * 90)]),
    "a slow call": (TASK, [bash("./probe", "no", seconds=10)]),
    "only a digest": (TASK, [bash("sleep 1; ./probe", digest("no"))]),
    "the model says so": (TASK, [saying("Still waiting for the deploy.", bash("./probe", "404"))]),
    "the prompt says so": ("Watch tides.txt until the build is through.", [read()]),
    "状态": (TASK, [call("查询", "任务排队中", 编号=7)]),
    "模型说在等": (TASK, [saying("部署还没好，继续等。", bash("./probe", "404"))]),
    "用户让分批做完": ("分批清理过期会话，删完为止。", [bash("./purge", "ok")]),
    "用户让等": ("盯着 tides.txt，直到构建结束。", [read()]),
}
# fmt: on


@pytest.mark.parametrize(("rule", "steps"), STUCK.values(), ids=STUCK)
def test_a_stuck_turn_gets_one_note_and_is_ended_much_later(rule, steps):
    (noted, note), (ended, end) = actions(steps).items()
    assert (note, end) == ("note", "end")
    assert noted <= 9
    assert noted + 8 <= ended <= 25
    assert play(steps)[-1].rule == rule


@pytest.mark.parametrize(("rule", "steps"), DOUBTFUL.values(), ids=DOUBTFUL)
def test_a_doubtful_turn_only_gets_a_note(rule, steps):
    assert [(found.action, found.rule) for found in play(steps) if found.action != "none"] == [("note", rule)]


@pytest.mark.parametrize("steps", HEALTHY.values(), ids=HEALTHY)
def test_a_healthy_turn_is_left_alone(steps):
    assert {finding.action for finding in play(steps)} == {"none"}


@pytest.mark.parametrize(
    "between",
    [lambda port: call("screenshot", f"the page shows {port}"), lambda port: call("type", "typed", text=port)],
    ids=["the screen changes", "a form is filled in"],
)
def test_keys_pressed_between_news_never_end_the_turn_and_get_two_notes_at_most(between):
    found = list(
        actions(rounds(lambda port: [*[call("press", "pressed", key="Tab")] * 5, between(port)], PORTS)).values()
    )
    assert found in (["note"], ["note", "note"])


@pytest.mark.parametrize("cycle", ["A", "AB", "ABC", "AAB", "ABCDE"])
@pytest.mark.parametrize("limit", [4, 6, 50])
def test_an_exact_cycle_goes_by_its_rounds(cycle, limit):
    steps = [read(name) for name in cycle * 3 * limit]
    assert actions(steps, cycle_rounds=limit) == {limit * len(cycle): "note", 2 * limit * len(cycle): "end"}
    assert play(steps, cycle_rounds=limit)[-1].rule == "tool-cycle"


@pytest.mark.parametrize("prompt", ["Which of our ports lack a page?", "Check every link.", "哪些港口没有说明文件？"])
def test_in_a_survey_a_failure_is_an_answer_but_only_once(prompt):
    assert actions([missing(f"{port}/README.md") for port in PORTS], prompt) == {}
    assert actions(STUCK["restated thinking"][1], prompt) == {}
    assert list(actions(STUCK["a varied number"][1], prompt).values()) == ["note", "end"]


def test_a_batch_of_any_size_is_one_round():
    assert actions([saying("", *map(missing, PORTS))] * 9) == {4: "note", 8: "end"}
    assert actions([saying("", *[read()] * 30)]) == {}


def test_captions_key_order_and_blank_lines_do_not_hide_a_cycle():
    assert actions([bash("ls" + "\n" * n, "a.txt", caption=f"try {n}") for n in N]) == {4: "note", 8: "end"}
    swapped = [Call("look", '{"a": 1, "b": 2}', "same"), Call("look", '{"b":2,"a":1}', "same")]
    assert actions(swapped * 9) == {4: "note", 8: "end"}


@pytest.mark.parametrize(
    ("change", "noted"),
    [(edit("END", "item\nEND"), 13), (call("write", "Updated file", content="x"), 4), (bash("echo x >> tally"), 4)],
)
def test_a_change_that_succeeds_is_given_far_longer_than_a_read(change, noted):
    assert actions([change] * 40) == {noted: "note", 21: "end"}


@pytest.mark.parametrize(
    "step",
    [
        call("sql", "Query OK, 0 rows affected", query="DELETE FROM old LIMIT 5000"),
        call("sql", "(20 rows)", query="SELECT 1 FROM old LIMIT 20"),
    ],
)
def test_a_batch_that_is_empty_or_only_read_is_a_cycle(step):
    assert actions([step] * 40) == {4: "note", 8: "end"}


def test_a_picture_that_stays_the_same_is_a_cycle():
    assert actions([call("press", picture("last slide"), key="Right")] * 40) == {4: "note", 8: "end"}


def test_a_comparison_is_no_redirection():
    assert actions([bash("sqlite3 db 'select * from t where age > 30'", "none")] * 40) == {4: "note", 8: "end"}


def test_the_rounds_scale_the_inexact_measure_too():
    steps = STUCK["a varied number"][1]
    assert actions(steps) == {6: "note", 15: "end"}
    assert actions(steps, cycle_rounds=8) == {10: "note", 27: "end"}


@pytest.mark.parametrize(("prompt", "poll"), POLLS.values(), ids=POLLS)
def test_a_poll_is_left_to_its_time_limit(prompt, poll):
    findings = play(poll * 1000, prompt)
    noted, ended = actions(poll * 1000, prompt)
    waited = sum(1 + finding.pause_s + getattr(poll[0], "seconds", 0) for finding in findings[:noted])
    assert 1800 <= waited < 1900
    assert (ended, findings[-1].action, findings[-1].rule) == (noted + 4, "end", "polling")
    assert {finding.action for finding in findings[:30]} == {"none"}


def test_only_quick_polls_are_slowed_and_only_so_far():
    poll = POLLS["a job"][1] * 200
    pauses = [finding.pause_s for finding in play(poll, polling_minutes=600)]
    assert pauses == sorted(pauses)
    assert (pauses[30], pauses[31], pauses[-1]) == (0, 0.5, 30)
    assert {finding.action for finding in play(poll, step_s=15, polling_minutes=600)} == {"none"}


def test_a_poll_that_shows_progress_has_no_time_limit():
    steps = [bash("sleep 60; ./status", f"copied {n // 10}%", seconds=60) for n in range(1000)]
    assert actions(steps) == {}


def test_an_old_sleep_excuses_no_later_loop():
    assert list(actions([bash("sleep 1")] * 3 + [read()] * 20).values()) == ["note", "end"]


@pytest.mark.parametrize(
    "step",
    [
        call("todo_write", "Updated todo list: 2 pending", todos=[{"status": "pending"}]),
        call("account", '{"status": "Active"}', id=7),
        saying("I will wait for the user to reply.", read()),
        saying(
            "Waiting for the build.", call("job_output", "(no new output)\n[status: failed, exit code: 1]", job_id="a")
        ),
    ],
)
def test_not_every_mention_of_waiting_is_a_poll(step):
    assert list(actions([step] * 40).values()) == ["note", "end"]


@pytest.mark.parametrize(
    "prompt", ["Check it 12 times, one call each.", "Run the test twelve separate times.", "把这个文件读十二遍。"]
)
def test_repeats_that_were_asked_for_are_left_alone(prompt):
    assert actions([read(), bash("./test", "fine")] * 12, prompt) == {}
    assert list(actions([read()] * 100, prompt).values()) == ["note", "end"]


@pytest.mark.parametrize("prompt", ["The flight is on **2025-11-28**.", "Draw 32x32 tiles.", "List every SEC filing."])
def test_other_numbers_and_words_in_a_prompt_excuse_nothing(prompt):
    assert actions([read()] * 40, prompt) == {4: "note", 8: "end"}


def test_a_model_that_heeds_the_note_starts_afresh():
    steps = [*[read()] * 7, *(read(port) for port in PORTS[:5]), *[read("other")] * 9]
    assert actions(steps) == {4: "note", 16: "note", 20: "end"}


def test_only_something_new_is_news():
    steps = [read(), read(), edit("a", "b"), read(), missing("x"), missing("y"), read("other")]
    assert [finding.news for finding in play(steps)] == [True, False, True, False, True, False, True]


def test_the_note_quotes_the_call_and_the_reason_does_not():
    finding = play([bash("cat {secret} \ud83d" + "x" * 500, "secret")] * 4)[-1]
    for language in ("en", "zh"):
        assert "bash(cat {secret}" in finding.note.pick(language)
        assert len(finding.note.pick(language).encode()) < 400
        assert "secret" not in finding.why.pick(language)


POOL = [read(), read("other"), missing("x"), edit("a", "b"), bash("sleep 1"), bash("pytest", RED)]
ANY_CALL = st.sampled_from(POOL) | st.builds(Call, st.text(max_size=9), st.text(), st.text(), st.booleans())


@given(st.lists(st.tuples(st.lists(ANY_CALL, max_size=3), st.integers(1, 12)), max_size=12), st.integers(2, 5))
def test_no_turn_ends_on_news_or_before_the_model_could_act_on_a_note(runs, limit):
    findings = play([saying("", *calls) for calls, times in runs for _ in range(times)], cycle_rounds=limit)
    assert all(finding.action == "none" for finding in findings if finding.news)
    if findings and findings[-1].action == "end":
        noted = max(index for index, finding in enumerate(findings) if finding.action == "note")
        assert noted + limit < len(findings)


@pytest.mark.parametrize("arguments", ["", "[" * 5000, '{"command": 7}', '{"command": "cut', "null", "9" * 5000])
def test_broken_arguments_are_compared_as_text(arguments):
    assert actions([Call("bash", arguments, "Error: bad call", True)] * 9) == {4: "note", 8: "end"}


def test_memory_stops_growing():
    progress, sizes = Progress(Dupguard(), TASK), []
    tracemalloc.start()
    for n in range(200):
        progress.see(saying("", read(offset=400 * n, limit=400)), 0)
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert max(sizes[100:]) < 1.1 * max(sizes[:100])
