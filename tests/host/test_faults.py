"""Whatever becomes of the sidecar, the turn ends as it would without the plugin or better."""

import json
import os
import signal
import sys
import threading

import pytest

from dsh_guard.demo.host import guard_row
from tests.support import eventually
from tests.support.hosts import Home, finish_headless, is_gone, sidecars
from tests.support.replies import ANSWER, ANSWER_LOOP, BUSY, CAPPED, DONE, LEAD, PROSE, REST, UNIT, WHOLE, limited

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals and shell wrappers")


def garbled(tmp_path):
    """An "interpreter" that runs the real sidecar, and garbles what it says once it gets SIGUSR1."""
    wrapper = tmp_path / "garbled"
    wrapper.write_text(f"""#!{sys.executable}
import signal, subprocess, sys
garble = []
signal.signal(signal.SIGUSR1, lambda *_: garble.append(1))
real = subprocess.Popen([sys.executable, *sys.argv[1:]], stdout=subprocess.PIPE)
print("A banner from sitecustomize", flush=True)
for line in real.stdout:
    sys.stdout.buffer.write(b'\\xff{{"id":\\nnull\\n{{"method":"abort"}}\\n' if garble else line)
    sys.stdout.flush()
""")
    wrapper.chmod(0o755)
    return str(wrapper)


@pytest.fixture(scope="module")
def struck(tmp_path_factory, model):
    """One home for all faults, so that one host without the plugin can reopen all their sessions."""
    home = Home(tmp_path_factory.mktemp("struck"), model)
    home.damaged = []
    yield home
    home.assert_reopens(home.damaged)


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP, signal.SIGUSR1], ids=["killed", "frozen", "garbage"])
@pytest.mark.parametrize(
    "moment", ["before a stream", "in a stream", "in a splice", "in a failing splice", "in a wait"]
)
def test_a_fault_loses_no_text_and_the_guard_comes_back(struck, tmp_path, fault, moment):
    with struck.sdk(rows=[guard_row(garbled(tmp_path))] if fault == signal.SIGUSR1 else None) as dsh:
        assert dsh.turn(DONE).answer == ANSWER
        victim = sidecars(dsh.process)[0]

        def strike(reply=None, delay=0.0):
            def answer(_):
                threading.Timer(delay, victim.send_signal, [fault]).start()
                return {"wait": 0.3 * (not delay), **reply}

            return answer

        if moment == "before a stream":
            victim.send_signal(fault)
        replies, answer, ending = {
            "before a stream": ([{"text": WHOLE}], WHOLE, "completed"),
            "in a stream": ([strike({"text": WHOLE, "rate": 100}, 0.3)], WHOLE, "completed"),
            "in a splice": ([CAPPED, strike({"text": PROSE[3] + REST})], LEAD, "max-tokens"),
            "in a failing splice": ([CAPPED, strike(BUSY)], LEAD, "max-tokens"),
            "in a wait": ([strike(limited(2), 1), DONE], ANSWER, "completed"),
        }[moment]
        turn = dsh.turn(*replies)
        assert (turn.answer, turn.ending) == (answer, ending)
        eventually(lambda: is_gone(victim))
        eventually(lambda: dsh.turn(CAPPED, {"text": REST}).answer == WHOLE)
    struck.damaged.append(turn.session)


def test_a_restart_does_not_refill_the_budget(home):
    with home.sdk() as dsh:

        def kill_and_wait(_):
            sidecars(dsh.process)[0].kill()
            return {**BUSY, "wait": 5}  # time for the restart; the host itself retries this one

        silent = {"text": " "}
        turn = dsh.turn(silent, silent, silent, kill_and_wait, silent)
    assert (turn.ending, len(turn.requests)) == ("error", 7)


def test_a_crash_loop_ends_with_one_message(home, tmp_path):
    crashing = tmp_path / "crashing"
    crashing.write_text(f"""#!/bin/sh
echo started >> {tmp_path}/starts
read hello; echo '{{"jsonrpc":"2.0","id":1,"result":{{}}}}'; sleep 0.2; exit 3
""")
    crashing.chmod(0o755)
    run = home.headless({**DONE, "wait": 28}, rows=[guard_row(str(crashing))])
    assert (run.status, run.answer) == (0, ANSWER)
    assert len(run.lines) == 1
    assert "exit status 3" in run.lines[0]
    assert (tmp_path / "starts").read_text().count("started") == 6


def test_headless_reports_each_action_and_exits_by_itself(home):
    run = home.headless(BUSY, ANSWER_LOOP, {"text": PROSE[4], "end": "length"}, {"text": REST[len(PROSE[4]) :]})
    assert (run.status, run.answer) == (0, LEAD + UNIT + REST)
    summaries = [line.split(".")[0].removeprefix("dsh-guard: ") for line in run.lines]
    assert summaries == ["Retrying", "Recovered from a failure", "Cut a loop", "Continued a truncated answer"]
    assert len(home.journal.incidents()) == 4
    assert len(home.log().splitlines()) == 5  # and what the probe for prefill found


def test_headless_exits_after_a_stall(home):
    home.configure(retry={"stall_seconds": 1})
    assert home.headless({"text": "Hi", "end": "stall"}, DONE).answer == ANSWER


def test_headless_exits_although_the_sidecar_is_frozen(home):
    frozen = []

    def freeze(_):
        frozen.extend(sidecars(process))
        frozen[0].suspend()
        return DONE

    script = home.model.script(freeze)
    process = home.start_headless(script)
    assert finish_headless(process, script).answer == ANSWER
    assert is_gone(frozen[0])


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT], ids=["kill", "terminate", "ctrl-c"])
def test_no_orphan_is_left_when_the_host_goes_during_a_wait(home, ending):
    script = home.model.script(limited(200))
    process = home.start_headless(script, start_new_session=True)
    eventually(lambda: "retried" in home.log(), 90)
    (sidecar,) = sidecars(process)
    (os.killpg if ending == signal.SIGINT else os.kill)(process.pid, ending)
    finish_headless(process, script)
    eventually(lambda: is_gone(sidecar))
    assert len(script.requests) == 1
    home.assert_reopens(home.sessions())


def test_mounted_twice_one_instance_runs_and_says_so(home):
    run = home.headless(CAPPED, {"text": REST}, rows=[guard_row(), guard_row(name="again")])
    assert (run.answer, len(run.requests)) == (WHOLE, 2)
    assert sum("mounted twice" in line for line in run.lines) == 1
    assert len(home.journal.incidents()) == 1


def test_a_plugin_that_would_act_twice_is_announced(home, tmp_path):
    rival = tmp_path / "dsh-better-retry"
    rival.mkdir()
    package = {
        "name": rival.name,
        "version": "1.0.0",
        "type": "module",
        "main": "index.js",
        "dsh": {"bundle": {"patch": "p.yml"}},
    }
    (rival / "package.json").write_text(json.dumps(package))
    (rival / "p.yml").write_text("- insert: [{id: dsh-better-retry, name: dsh-better-retry}]")
    (rival / "index.js").write_text("export function apply() {}")
    home.dsh("plugin", "--profile", "headless", "add", f"file:{rival}")
    (line,) = home.headless({**DONE, "wait": 3}).lines
    assert line.endswith("dsh plugin --profile headless remove dsh-better-retry")


def test_a_python_option_that_does_not_work_costs_one_message(home):
    run = home.headless(DONE, rows=[guard_row("/no/such/python")])
    assert (run.status, run.answer) == (0, ANSWER)
    assert len(run.lines) == 1
    assert "/no/such/python" in run.lines[0]
