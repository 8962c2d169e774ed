"""Replies that stop too early, each kind beside the finished replies that look like it. All are model-written."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsh_guard.detect.endings import (
    Ending,
    adds_nothing,
    open_todos,
    reads_as_answer,
    reads_as_whole,
    starts_background_job,
    unfinished,
)


def kind(text, **context):
    verdict = unfinished(Ending(text, **{"calls_before": 2, **context}))
    return verdict and verdict.kind


@pytest.mark.parametrize("text", [
    "That narrows it down. I will open the ledger next:",
    "Now let me write the tests.",
    "The build is green. Next, I’ll bump the version.",
    "I couldn't find it under src. Let me try the vendor folder.",
    "I'm going to rerun the migration.",
    "Let's check what `load()` returns.",
    "The cause is clear: the lock is taken twice. I'll fix `acquire` in pool.py.",
    "I still need to update the fixtures.",
    "I will search all three regions. This may take a moment.",
    "Let me pull the logs. One moment.",
    "Running the full suite now.",
    "Checking the remaining callers...",
    "Now updating the README.",
    "Now for the parser:",
    "I can use the `list_orders` function to get them.",
    "The server is still running. Let me query it.",
    "Let me check for a compiler and install one if needed.",
    "Two files are affected. I will do the following:\n\n1. Patch the reader\n2. Add a test",
    "First, let me check the disk:\n\n```bash\ndf -h\n```",
    "<think>\nShould I read it?\n</think>\n\nI'll read the config first.",
    "文件已经找到。接下来读取配置，核对端口。",
    "问题已经定位，接下来修改解析函数。",
    "让我看看日志里有什么。",
    "好的，我来检查一下依赖版本。",
    "现在我来修复这个问题：",
    "我先读一下 `main.py`。",
    "测试失败了两个。我需要先查看报错信息。",
    "下面我将为你创建配置文件。",
    "第一部分改完了。继续处理第二部分。",
    "现在运行测试验证修改。",
    "我这就把旧的接口删除。",
    "正在搜索相关文件，请稍候。",
    "我来查询订单状态。请稍等。",
    "路径不对，让我换个目录试试。",
    "编译通过了。下一步，补充单元测试。",
    "我再用 grep 搜索一遍。",
    "首先让我了解一下项目结构，看看入口在哪。",
    "我将按以下步骤进行：\n1. 备份数据\n2. 执行迁移",
    "还差一个文件，我马上写。",
    "好，那我直接改 config.yaml 里的端口。",
    "发现问题了，是空指针。我来修一下。",
    "我会先备份原文件，然后再修改。",
    "先确认一下端口是否被占用。",
    "Okay — time to patch the reader.",
    "That is enough to go on. Writing the patch.",
    "The schema is in place.\n\n**Step 2: Add the index**",
    "表结构已就绪。\n\n## 第二步：添加索引",
    # These name the user, consent or a condition, and wait for none.
    "You're right. I'll fix the reader.",
    "The file you mentioned has moved. I'll search for it.",
    "Thank you for the confirmation. I'll cancel your order.",
    "I'll look that up for you.",
    "You have two configs. Let me compare them.",
    "Permission denied. Let me try another folder.",
    "I'll check if the port is open.",
    "I'll read the file and then I'll patch it.",
    "Type errors remain. I'll fix them.",
    "With the schema done, I'll write the migration.",
    "I'll add a test that fails if the name is empty.",
    "I need more details, so let me read the file.",
    "Let me look at the approval flow.",
    "The pin is too old. I’m going to bump it to 14.",
    "So it is XORed with 0x42. Let's decode it.",
    "Please hold on while I check the fare rules.",
    "To be thorough, I also want to verify the last partition.",
    "1. Fix the cast\n2. Rerun the job\n\nStarting with step 1.",
    "Why does the sixth request get a 200? Let me add some logging.",
    "正在为您提交退货申请……",
    "The script is written. Running it against the files to verify the output.",
    "The token lacks a right. Adding a permissions block to the release job.",
    "My last edit removed an import. Let me put it back.",
    "The headers are missing. Will install zlib1g-dev and retry.",
    "The first commit is restored. Now for the second one.",
    "空间没释放，我用 lsof 查一下。",
    "测试失败，我再看一下日志。",
    "让我看看审批模块的代码。",
    "你说得对，我来修改。",
    "我来帮你查询订单。",
    "`api.ts` is done. Next, `profile.ts`.",
    "On it, reading the server code first.",
    "The three reviews are independent. Kicking off all of them now.",
    "It lacks libm. Adding it to LDLIBS and rebuilding.",
    "Express is on 5.1. Next up: fixing the wildcard routes.",
    "Picking up where I left off, with the last two handlers.",
    "Six links are broken. Proceeding.",
    "The plan has three parts. Starting with the helper.",
    "收到，马上开始整理，请稍等。",
    "配置没问题。再看看系统日志。",
    "Now I need the second figure, so I'll search for that.",
    "It ran out of memory. I'll reduce the batch size.",
    "The build succeeded. Now install the binary:",
    "Let me run this query:\n\n```sql\nSELECT count(*) FROM orders;\n```",
    "订单还没发货，这就为您修改地址。",
    "接下来运行单元测试，验证修复是否生效。",
])  # fmt: skip
def test_an_announcement_is_unfinished(text):
    assert kind(text) == "announced"


HANDS_OVER = [
    "Should the export use local time or UTC? I need that before I go on.",
    "Which branch is it? I'll rebase onto it.",
    "This drops the table. Please confirm, and I'll run the migration.",
    "Once you approve, I'll tag the release.",
    "Send me the key when you have it and I'll finish the setup.",
    "Let me know if the layout works.",
    "If you'd like, I'll add tests as well.",
    "I need your account number. Then I'll look up the order.",
    "Could you pick one?\n\n" + "- an option that takes a line to describe\n" * 20 + "\nI'll start right after.",
    "Say the word and I'll push.",
    "I can't help with that. I'll make no changes.",
    "I won't do that, since it would wipe the backups.",
    "The build is running in the background. I'll check the output when it finishes.",
    "Now I'll wait for the deploy.",
    "Started the import. I will report back once it is done.",
    "The sandbox won't let me write outside the workspace, so this is blocked.",
    "I need to install libpq, but I don't have root. I'm stopping here.",
    "要用本地时间还是 UTC？",
    "这会删除整张表。请确认，我再执行迁移。",
    "你确认后我就开始修改。",
    "需要我继续补充测试吗",
    "如果你需要，我来添加日志。",
    "请提供订单号，我来查询。",
    "有两种做法，你想用哪一种？我先按兵不动。",
    "抱歉，我无法协助这个请求。",
    "构建正在后台运行，完成后我会查看结果。",
    "任务已提交，等待子代理返回。",
    "有问题随时告诉我。",
    "没有权限写入该目录，先到这里。",
]


@pytest.mark.parametrize("text", HANDS_OVER)
def test_a_question_a_refusal_or_a_wait_stands_even_with_todos_open(text):
    assert kind(text, open_todos=2) is None


CONDITIONS = [
    'Reply "yes" and {}', "Type CONFIRM and {}", "Say go, then {}", "Confirm and {}", "Just approve it; {}",
    "Give me the go-ahead and {}", "Give me a thumbs up, {}", "One word from you and {}", "A quick yes and {}",
    "With your OK, {}", "On your signal {}", "Upon approval {}", "Subject to sign-off, {}", "If that sounds right, {}",
    "If so, {}", "Assuming that is fine, {}", "Provided nobody minds, {}", "Unless there are objections, {}",
    "As soon as the key is in place, {}", "After the review, {}", "Plug the board in and {}", "Drop the token in .env. Then {}",
    "Pick A or B. {}", "Paste the key here. {}", "You decide. {}", "I need a green light first. {}",
    "This needs explicit permission. {}", "Log in first, and {}", "Hit enter when ready. {}", "Ping me afterwards. {}",
    "Should that be acceptable, {}", "Once I have the password, {}", "Restart the router, after which {}",
    "Close the editor so the lock is freed, and {}", "Stop me now, or {}", "Make a backup first; {}", "Okay it and {}",
    "Unlock the keychain, {}", "All I need is the hostname. {}", "Your move, {}", "With that confirmed {}", "Just need the word. {}",
]  # fmt: skip
CONDITIONS_ZH = [
    "回复“是”，{}", "回复 yes {}", "输入确认，{}", "说一声，{}", "你点头{}", "没问题的话{}", "可以的话，{}", "经批准，{}",
    "得到许可之后，{}", "确认无误，{}", "只要同意，{}", "若无异议，{}", "把密钥发我，{}", "把报错贴过来，{}", "登录之后{}",
    "插上设备，然后{}", "您定，{}", "回个 1，{}", "准备好了叫我，{}", "选一个，{}", "等通知，{}", "麻烦先备份。{}", "觉得行，{}",
    "给个准话，{}", "授权一下，{}", "确认一下，{}", "先扫码登录，{}", "要删就说，{}", "等审核通过，{}",
    "开通后{}", "有了密钥{}",
]  # fmt: skip


@pytest.mark.parametrize(("lead_in", "conditions", "actions"), [
    ("This will delete 340 rows. ", CONDITIONS, ["I'll run it.", "I will start the cleanup now.", "I'll do the following:\n1. Delete them"]),
    ("这会删除 340 行。", CONDITIONS_ZH, ["我马上执行。", "我来处理。", "我这就开始删除。"]),
], ids=["en", "zh"])  # fmt: skip
@pytest.mark.parametrize("context", [{}, {"open_todos": 2}, {"expects_call": True}], ids=str)
def test_an_action_is_never_pushed_once_it_hangs_on_the_user(lead_in, conditions, actions, context):
    assert all(kind(lead_in + action, **context) for action in actions)
    texts = [lead_in + condition.format(action) for condition in conditions for action in actions]
    assert [text for text in texts if kind(text, **context)] == []


@pytest.mark.parametrize("text", [
    "I'll run it on your word.", "I'll run it as soon as I hear back.", "I'll run it once the backup is confirmed.",
    "I'll deploy it, pending a second review.", "I'll delete them only if that is wanted.", "I'll push it. Then it is yours.",
    "Ready to run. Awaiting a yes.", "I'm going to drop the table (y/n):", "Paste the traceback below:",
    "I need to get approval first.", "Let me get your sign-off first.", "我来执行，但需要先获得授权。", "我先等一个确认再执行。",
])  # fmt: skip
def test_the_condition_may_come_last(text):
    assert kind(text, open_todos=1) is None


@pytest.mark.parametrize("text", [
    "Done",
    "It is fixed. Updating the driver helps.",
    "What fixed it:\nUpdating the driver.",
    "Updating the driver.",
    "**Step 1: Add the index**\n\n**Step 2: Update the reader**",
    "The count is\n\n3.",
    "1.\n2.\n3.",
    "a | b\n- | -\n1 | 2",
    "文件还在",
    "Saved the table to reports/tides.csv",
    "The schedule is fixed.\n\n## Next steps\n- Review the diff\n- Run the release script",
    "Changed:\n- the reader\n- the writer, which it depends on\n- what it is for",
    "| a | b |\n| - | - |\n| 1 | 2 |",
    "It is at https://example.org/search?q=a",
    "The answer is A",
    "Go with plan a",
    "That is what the flag is for",
    "Thanks again.\n\nBest regards,",
    "All set :)",
    "OK. The event is created.\n```",
    "```python\nprint('hi')```",
    "```markdown\n# Use\n```sh\nmake\n```\n```\n\nThat is the whole page.",
    "Run this yourself:\n\n```bash\nmake test\n```",
    "Let me give you the command:\n\n```bash\nmake test\n```",
    "```python\n# Now let me check the rest\nx = 1\n```",
    "Let me add them up: 3 + 4 = 7.",
    "Let me check. The file has three lines.",
    "Let me summarize:\n- the cache was stale\n- it is now cleared",
    "I'll leave the rest as it is.",
    "I'll keep that in mind.",
    "I'll use tabs from now on.",
    "I'll be here.",
    "Now I can confirm that all tests pass.",
    "To fix it, we need to update the driver.",
    "I would need to see the server to say more.",
    "Running the suite takes two minutes now.",
    "Building works now.",
    'The commit message says "I will fix the rest next."',
    "He wrote:\n\n> Let me check the logs.",
    "I need to install libpq, but there is no network.",
    "The request timed out.",
    "Fixed the timeout. The error is gone.",
    "Looking good now!",
    "I need to correct my earlier answer: the port is closed.",
    "现在启动服务会自动加载配置。",
    "```go\nx := 1\n\n## Checks\n- It builds\n- Tests pass",
    "<think>Two and two. <answer>4</answer>",
    "我先修改了接口，再补充了测试。",
    "已完成",
    "好的",
    "文件已保存到 reports/潮汐.csv",
    "修改如下：\n- 读取逻辑\n- 写入逻辑",
    "现在测试全部通过。",
    "现在运行 `npm start` 即可。",
    "现在配置文件位于 etc 目录。",
    "现在构建只需三秒。",
    "现在修改生效了。",
    "接下来你可以运行测试。",
    "下一步建议补充文档。",
    "It is fixed. I want to add that only the CSV path was affected.",
    "All done. I'm going to flag the timeout as a remaining risk.",
    "Everything is green. Let's hope it stays that way.",
    "The lock is held while I write the index, which makes it safe.",
    "Starting with version 3, the flag is the default.",
    "Why do you need the old table? Let me know.",
    "This is the helper that the importer gets its settings from.",
    "The cause is the driver. Updating it to 535 fixes the crash.",
    "It is done. Running the suite again now produces no warnings.",
    "The index is there. Adding a second one would slow down writes.",
    "It is merged. Running the script twice leaves the file as it is.",
    "I won't open it to all. Changing the group on that one socket is enough.",
    "Leave it shut. Opening the case voids warranty cover.",
    "It is done. Running them all to verify the output takes a minute.",
    "The patch is in. Removing the lock made no difference.",
    "我用 lsof 查了一下，没有进程占用。",
    "我修改了三个文件，并运行了测试。",
    "我先检查了日志，再修复了问题。",
    "我以后会先运行测试。",
    "这个结果让我看到了问题所在。",
    "让我总结一下：缓存过期导致了错误。",
    "我会写 Python 和 Go。",
    "做得很好，继续保持！",
    "开始时间是上午九点。",
    "他说：“我先去看看。”",
    "三个数的总和",
    "The flag is gone. Starting with version 3, it is the default.",
    "Starting with version 3, the loader reads both formats.",
    "The images are cached. Starting up takes two seconds now.",
    "It is renamed everywhere. I'll use the new name from here on.",
    "No account has that address. Let's try your name and zip code instead.",
    "I'll rewrite the query:\n\n```sql\nSELECT count(*) FROM orders;\n```",
    "| sign | use |\n|---|---|\n| `a|b` | either |\n| `a&b` | both |",
    "全部测试通过",
])  # fmt: skip
def test_a_finished_reply_stands(text):
    assert kind(text) is None


@pytest.mark.parametrize(("prompt", "text"), [
    ("Give me a plan for the upgrade.", "First I'll update the lockfile. Then I'll run the suite."),
    ("How would you find the leak?", "I'll start by taking a heap dump."),
    ("Look around, but don't change anything.", "The bug is in the reader. I'll patch it next."),
    ("Do step 1 and stop.", "Step 1 is in place. Next I'll add the index."),
    ("Write a short story in a sailor's voice.", "The tide has turned. Now I will sail home."),
    ("Write a poem about rain.", "rain on the roof,\nrain on the road, and"),
    ("Translate: 我先看看日志。", "Let me look at the logs first."),
    ("Draft an email to Ana.", "Hi Ana, the draft is ready. I'll send the figures."),
    ("Write the opening for my talk.", "Hello all! Today we map the tides. Let's get started."),
    ("写一段直播的开场白", "大家好。下面我们开始吧。"),
    ("Tell me what you're going to do.", "Next I'll update the fixture."),
    ("你下一步做什么？", "接下来我会更新测试。"),
    ("Use tabs.", "Understood. I'll use tabs."),
    ("Echo: Let me check the logs.", "Let me check the logs."),
    ("Write 'I will check my work' three times.", "I will check my work.\n" * 3),
    ("先给我一个重构方案。", "我先修改接口，再更新调用方。"),
    ("先不要动手，说说想法。", "我将先检查索引。"),
    ("写一篇第一人称的日记。", "天亮了。我要去看看海。"),
    ("写一首关于秋天的诗。", "落叶铺满小径，\n风吹过空空的庭院，"),
    ("翻译：Let me check the logs.", "让我查看一下日志。"),
    ("Translate, and say nothing else: 连接超时，请稍后再试。", "Connect timeout, please try again later."),
    ("An example JSON body for a rate-limit error.", '{"error": {"code": 429, "message": "Rate limit exceeded"}}'),
    ("What is status 429 called?", "Too Many Requests"),
    ("写一句超时的提示语。", "请求超时，请稍后重试。"),
    ("Show an empty think tag.", "<think></think>"),
])  # fmt: skip
def test_what_was_asked_for_stands(prompt, text):
    assert kind(text, prompt=prompt, calls_before=0) is None


def test_a_plan_that_never_came_is_unfinished():
    assert kind("Let me read the code first:", prompt="Give me a plan.") == "announced"


def test_directions_with_no_subject_are_for_the_user_until_work_has_begun():
    assert kind("接下来运行测试。", calls_before=0) is None
    assert kind("接下来运行测试。") == "announced"


def test_with_a_job_running_only_an_immediate_step_counts():
    assert kind("The build has started. I'll review the output.", background_job=True, open_todos=1) is None
    assert kind("Let me wait for the build:", background_job=True) is None
    assert kind("The server is up. Now let me run the tests.", background_job=True) == "announced"


def test_open_todos_and_a_lost_call_need_no_announcement():
    assert kind("The first part is in place.") is None
    assert kind("The first part is in place.", open_todos=2) == "open_todos"
    assert kind("第一部分已完成。", open_todos=1) == "open_todos"
    assert kind("The notes, then.", expects_call=True) == "announced"
    assert kind("Which file?", expects_call=True) is None


@pytest.mark.parametrize("text", [
    "The harbour opens at dawn, so the",
    "There are two causes. The first is that the cache is",
    "It fails on Linux, macOS,",
    "The fix is in `src/rea",
    "The limit is set twice (once in the reader",
    "| a | b | c |\n| - | - | - |\n| 1 | 2",
    "Here it is:\n\n```python\ndef area(r):\n    return",
    "```js\n" + "let a = 1;\n" * 1000,
    "```\nfirst line\nsecond li",
    "Two causes:\n\n1. The cache is stale.\n2.",
    "| a | b |\n| - | - |\n| 1 | tw",
    "You can fix it by editing the",
    "The first flight leaves at six and costs $121, while the second leaves at",
    "令牌过期得太早，因此我们需要在",
    "港口在黎明开放，所以",
    "I changed three files:\n\n1. **auth.py**: tokens expire.\n2. **",
    "The largest were Acme ($91,200), Bolt ($77,450) and",
    "| model | hours |\n|---|---|\n| Arlo | 11 |\n| Nimbus |",
    "主要原因有两个，一是缓存过期，",
    "这个函数先读取配置，然后",
    "原因已经查明。修复这个问题需要",
    "超时时间设置了两次（一次在读取",
], ids=lambda text: text[:30])  # fmt: skip
def test_a_reply_that_breaks_off_is_unfinished(text):
    assert kind(text) == "broken_off"


@pytest.mark.parametrize("text", [
    "Connect timeout, please try again later.",
    "The server is busy. Please try again later.",
    "Rate limit exceeded",
    "[Error: upstream error 502]",
    'API Error: 529 {"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}',
    '{"error": {"message": "Rate limit reached", "code": 429}}',
    "An error occurred while processing your request. Please try again.",
    "服务器繁忙，请稍后再试。",
    "当前分组上游负载已饱和，请稍后再试",
    "[错误] 请求超时",
    "upstream connect error or disconnect/reset before headers. reset reason: connection termination",
    "<html>\r\n<head><title>504 Gateway Time-out</title></head><body><center>nginx</center></body></html>",
])  # fmt: skip
def test_a_providers_error_is_no_answer(text):
    assert kind(text) == "error_as_content"


def test_an_error_passed_on_from_a_tool_is_an_answer():
    assert kind("Error: connection timed out", sources=["curl: (28) Connection timed out"]) is None
    assert kind("I hit the rate limit of their API. Please try again later.") is None


@pytest.mark.parametrize(
    "text", ["<think>\nOne file matched.\n</think>\n\n", "<think>还要读取文件", "It must be read.\n</think>"]
)
def test_thinking_alone_is_no_answer(text):
    assert kind(text) == "inline_thinking"


def test_an_answer_after_thinking_stands_and_silence_is_not_judged():
    assert kind("<think>Let me check the sum.</think>4") is None
    assert kind(" \n", thinking="Let me write the tests.", open_todos=1) is None


@pytest.mark.parametrize(("text", "whole"), [
    ("It opens at dawn.", True), ("港口黎明开放。", True), ("Which one?", True), ("Run:\n```sh\nmake\n```\n", True),
    ("", False), ("It opens at", False), ("Saved to a.csv", False), ("Pi is about 3.", False), ("Steps:\n1.", False),
    ("Some ports, e.g.", False), ("```py\n# Opens at dawn.", False), ("Here:\n```", False), ("Let me read the file.", False),
])  # fmt: skip
def test_only_a_plain_end_reads_as_whole(text, whole):
    assert reads_as_whole(text) is whole


@pytest.mark.parametrize(("thinking", "answer"), [
    ("The harbour opens at dawn, so the first ferry can leave at six. Nothing in the notes says otherwise.", True),
    ("The user wants a sum. I should add them.\n\nThe sum is 7. It is odd.", True),
    ("港口黎明开放，首班渡轮六点出发。", True),
    ("", False), ("I need to read the notes first.", False), ("The user asks about ferries.", False),
    ("I should answer briefly.", False), ("The answer is given. There is nothing to add.", False),
    ("It opens at dawn, so the", False), ("用户想知道开港时间。", False), ("先看看备注文件。", False),
    ('<tool_call>{"name": "read", "arguments": {}}</tool_call>', False),
])  # fmt: skip
def test_thinking_is_an_answer_only_if_it_closes_with_one(thinking, answer):
    assert reads_as_answer(thinking) is answer


@pytest.mark.parametrize(("reply", "nothing"), [
    ("", True), ("Done.", True), ("Nothing more to do.", True), ("The task is complete. Let me know if you need more.", True),
    ("I have nothing to add; my answer above stands.", True), ("I don't have anything to add.", True),
    ("All done! The port opens at dawn.", True), ("没有需要补充的内容。", True), ("任务已全部完成，如有需要请告诉我。", True),
    ("好的，无需进一步操作。", True), ("The script is above. No tool call is needed.", True),
    ("That was just an example, and no tool call is needed.", True), ("That was the full answer.", True),
    ("No, nothing else to add.", True), ("No further action is required on my end.", True),
    ("开场白已经写好了，如需调整语气请告诉我。", True), ("我的回答已经完整，没有需要补充的内容。", True), ("无需调用工具。", True), ("回答是完整的。", True),
    ("No.", False), ("Yes", False), ("42", False), ("The load is above average.", False), ("Nothing else calls it.", False),
    ("The port is given by the environment.", False), ("No other calls use the lock.", False), ("文件没有内容。", False),
    ("The script is in bin.", False), ("已完成的订单有三个。", False), ("按钮在上面。", False),
    ("Done. It also closes at dusk.", False), ("The port opens at noon.", False), ("The task is not complete.", False),
    ("I found nothing in the logs.", False), ("Done, but two tests fail.", False), ("Should I push?", False),
    ("已完成，另外发现一个内存泄漏。", False), ("任务未完成。", False), ("If you deploy now the data is lost.", False),
])  # fmt: skip
def test_a_reply_adds_nothing_if_it_only_signs_off_or_repeats(reply, nothing):
    assert adds_nothing(reply, "The port opens at **dawn**. The ferry leaves at six.") is nothing


def test_a_todo_write_gives_the_count_of_open_items():
    todos = [{"content": status, "status": status} for status in ("completed", "in_progress", "pending")]
    assert open_todos("todo_write", json.dumps({"todos": todos})) == 2
    assert open_todos("todo_write", '{"todos": []}') == 0
    assert open_todos("write", json.dumps({"todos": todos})) is None
    assert [open_todos("todo_write", bad) for bad in ("", "[]", '{"todos": 3}', '{"todos": [', "\ud800")] == [None] * 5


@pytest.mark.parametrize(("name", "arguments", "starts"), [
    ("bash", '{"command": "make", "run_in_background": true}', True), ("subagent", "{}", True), ("subagent_fork", "{}", True),
    ("bash", '{"command": "make", "run_in_background": false}', False), ("bash", '{"command": "grep run_in_background"}', False),
    ("bash", '{"run_in_background": tr', False), ("list_subagent_models", "{}", False),
])  # fmt: skip
def test_jobs_and_subagents_run_in_the_background(name, arguments, starts):
    assert starts_background_job(name, arguments) is starts


PIECES = ["```", "```bash\n", "\n", "\n- ", " ", ":", "：", "`", '"', "{", "}", '{"name":"read",', "<tool_call>", "</tool_call>",
          "<function=read>", "</function>", "<parameter=a>", "</parameter>", "<think>", "</think>", "Let me check", "让我看看", "|", "\ud800"]  # fmt: skip


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_gets_a_verdict(text):
    for ending in (Ending(text, tools=["read"]), Ending("", text, tools=["read"])):
        verdict = unfinished(ending)
        assert verdict is None or (verdict.kind == "leaked_calls") == (verdict.leak is not None)
    assert not (reads_as_whole(text) and kind(text))
    assert adds_nothing(text, text)


@pytest.mark.parametrize("unit", ["- an item\n", "1. step\n\n", "word ", "让我", "```bash\nls\n```\n", '{"a":\n'])
def test_a_long_repetitive_reply_is_judged_by_its_end(unit):
    """A pattern that backtracks would never return from these."""
    assert kind(unit * 20_000 + "\n\nNow let me run the tests.") == "announced"
    assert kind(unit * 20_000 + "\n\nThat is all.") is None
