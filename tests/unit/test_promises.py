"""Any mix of faults, stops, restarts and changes of settings keeps the promises."""

import ast
import itertools

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from dsh_guard.storage.entries import TurnReport
from tests.support import ROOT
from tests.support.policy import Policy
from tests.support.replies import BUSY, PLAN, READ, UNIT, essay, limited

WITHDRAWN = "These are the words that the filter took back, every one of them."
LEAK = '<tool_call>\n{"name": "read", "arguments": {"file_path": "leak.txt"}}\n</tool_call>'
# Each is given new sound text, which it may or may not use.
FAULTS = {
    "answer": lambda text: {"text": text},
    "cap": lambda text: {"text": text, "end": "length"},
    "break": lambda text: {"text": text, "end": "reset"},
    "stall": lambda text: {"text": text, "end": "stall"},
    "loop": lambda text: {"text": text + UNIT * 40, "end": "length"},
    "stop": lambda text: {"text": text, "stop": True},
    "call": lambda text: {"blocks": [{"text": text}, {**READ, "result": text}]},
    "announce": lambda text: {"text": f"{text}\n\nI will open the notes next:"},
    "same call": lambda _: READ,
    "thinking loop": lambda _: {"reasoning": PLAN + "OK.\n" * 60, "end": "length"},
    "thinking cap": lambda _: {"reasoning": PLAN, "end": "length"},
    "half call": lambda _: {"tool": "write", "args": '{"file_path": "x", "content": "' + essay(5), "end": "length"},
    "copies": lambda _: {"blocks": [{"tool": "send", "args": {}}] * 3, "end": "length"},
    "leak": lambda _: {"text": LEAK},
    "silence": lambda _: {"text": " "},
    "empty": lambda _: {"blocks": []},
    "outage": lambda _: BUSY,
    "long wait": lambda _: limited(400),
    "no credit": lambda _: {"status": 402, "message": "Insufficient Balance"},
    "refusal": lambda _: {"blocks": [{"text": WITHDRAWN}, {"tool": "send", "args": {}}], "end": "refusal"},
}
MEANWHILE = [None] * 12 + ["off here", "off everywhere", "cancel the wait"]
CHANGES = [
    {"enabled": True},
    {"warn_only": True},
    {"warn_only": False},
    {"retry.fallback": ["q/m"]},
    {"retry.fallback": []},
    {"budget.per_message": 3},
    {"budget.in_a_row": 2},
    {"budget.max_requests": 4},
    {"budget.max_requests": 0},
    {"auto_continue.prefill": "on"},
    {"auto_continue.max_continues": 20},
]


class Conversation(RuleBasedStateMachine):
    @initialize(
        surface=st.sampled_from(["web", "headless"]),
        seed=st.integers(0, 9),
        url=st.sampled_from(["", "http://localhost"]),
    )
    def begin(self, surface, seed, url):
        self.policy = Policy({"budget.per_message": 12}, surface, seed, url=url)
        self.seeds = itertools.count(1)

    @rule(change=st.sampled_from(CHANGES))
    def change_settings(self, change):
        self.policy.configure(change)

    @rule(on=st.booleans())
    def switch(self, on):
        self.policy.guard.switch("s", enabled=on)

    @rule(minutes=st.integers(0, 20))
    def restart_later(self, minutes):
        self.policy.drain()
        self.policy.time += 60 * minutes
        self.policy.restart()

    @rule(script=st.lists(st.tuples(st.sampled_from(list(FAULTS)), st.sampled_from(MEANWHILE)), min_size=1, max_size=9))
    def turn(self, script):
        policy, played, cancelled = self.policy, [], []
        policy.on_wait = lambda _: None

        def reply(request):
            if request.probe:
                return {"text": "The quick brown fox."}
            fault, meanwhile = script[len(played) % len(script)] if len(played) < 60 else ("answer", None)
            if meanwhile == "off here":
                policy.guard.switch("s", enabled=False)
            elif meanwhile == "off everywhere":
                policy.configure({"enabled": False})
            elif meanwhile:
                policy.on_wait = lambda _: cancelled.append(len(played)) or "cancel"
            text = essay(4, next(self.seeds))
            played.append((fault, text, policy.is_on()))
            return FAULTS[fault](text)

        turn = policy.turn(reply)
        faults = [fault for fault, *_ in played]
        self.spending_is_bounded(turn, played)
        self.the_user_wins(turn, faults, cancelled)
        self.sound_text_stays_and_nothing_else(turn, played)
        self.rows_and_counts_are_true(turn, played)

    def spending_is_bounded(self, turn, played):
        limits = self.policy.settings.budget
        free = ("outage", "long wait", "no credit", "call", "same call", "leak", "empty")
        paid = [fault for fault, *_ in played[:-1] if fault not in free]
        assert len(paid) <= limits.per_message + turn.rows.count("switched")
        if limits.max_requests and all(on for *_, on in played):
            assert len(played) <= limits.max_requests
        assert all(on or fault in ("call", "same call") for fault, _, on in played[:-1]), "it was off, and spent"

    def the_user_wins(self, turn, faults, cancelled):
        assert "stop" not in faults[:-1]
        assert cancelled in ([], [len(faults)])
        if cancelled or faults[-1] == "stop" or not self.policy.is_on():
            assert turn.follow_up is None

    def sound_text_stays_and_nothing_else(self, turn, played):
        said = " ".join("".join(turn.messages).split())
        for (fault, text, on), request in zip(
            played, (request for request in turn.requests if not request.probe), strict=True
        ):
            is_file = "write call hit the output limit; above" in request.note
            kept = fault in ("answer", "cap", "loop", "stop", "call", "announce")
            if (kept or (fault in ("break", "stall") and on and turn.ending == "completed")) and not is_file:
                assert text.strip() in said, fault
        assert WITHDRAWN not in said + "".join(turn.notes)
        assert {name for name, _ in turn.ran} <= {"read"}

    def rows_and_counts_are_true(self, turn, played):
        faults, rows, counts = [fault for fault, *_ in played], turn.rows, turn.counts
        stuck = [report for report in turn.out(TurnReport) if report.cause == "stuck"]
        assert rows.count("cut") == counts.count("dupguard") + counts.count("repeat_guard") - len(stuck)
        assert rows.count("cut") <= faults.count("loop") + faults.count("thinking loop")
        assert counts.count("continued") <= rows.count("continued") <= len(faults) - 1
        assert rows.count("recovered") == counts.count("recovered")
        assert counts.count("switched") <= rows.count("switched")
        assert rows.count("gave-up") <= 1
        assert [kind for kind in turn.incidents if kind in rows] == rows
        if all(request.guard_on for request in turn.requests) and turn.requests:
            assert turn.report.requests == len(turn.requests)
            assert (turn.report.status == "finished") == (turn.ending == "completed" and "gave-up" not in rows)


Conversation.TestCase.settings = settings(max_examples=120, stateful_step_count=8)
TestPromises = Conversation.TestCase


def test_only_the_state_module_changes_a_session():
    for folder in ("policy", "handlers"):
        for path in (ROOT / "dsh_guard" / folder).rglob("*.py"):
            nodes = ast.walk(ast.parse(path.read_text("utf-8")))
            stores = [node for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)]
            foreign = [ast.unparse(node) for node in stores if ast.unparse(node.value) != "self"]
            assert foreign == [] or path.name == "state.py", path
