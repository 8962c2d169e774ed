"""What the guard costs, beside the bare host in the same run."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import psutil

from dsh_guard.demo.host import guard_row
from dsh_guard.demo.model import ScriptedModel
from dsh_guard.language import Text
from dsh_guard.storage.entries import Incident
from tests.bench._report import heading, median_ms, show
from tests.bench.detection import prose
from tests.support import eventually
from tests.support.cases import scan
from tests.support.hosts import Home, sidecars
from tests.support.replies import DONE, LEAD, REST, UNIT
from tests.support.sidecar import Sidecar
from tests.support.web import Tab, WebHost, chromium

# Mounted in both hosts: when each turn began, and when its first token came out of the stream's last listener.
STOPWATCH = """
import fs from 'node:fs'
export function apply(ctx, { file }) {
  let began
  ctx.on('session/event', (_, { type }) => { if (type === 'turn/start') began = performance.now() })
  ctx.on('agent/assistant-stream', ({ frame }) => {
    if (began === undefined || frame.chunk?.type !== 'text-delta') return
    fs.writeFileSync(file, String(performance.now() - began))
    began = undefined
  })
}
"""


def paired(hosts, measure, pairs):
    random, results = Random(0), ([], [])
    for _ in range(pairs):
        for at in random.sample((0, 1), 2):
            results[at].append(measure(hosts[at]))
    return [statistics.median(each) for each in results]


def cpu(process):
    return sum(sum(each.cpu_times()[:2]) for each in (process, *sidecars(process)))


def in_the_host(root, model):
    (root / "stopwatch.mjs").write_text(STOPWATCH)
    watch = {
        "insert": [{"id": "watch", "name": (root / "stopwatch.mjs").as_uri(), "config": {"file": str(root / "ms")}}]
    }
    with (
        Home(root / "bare", model).sdk(rows=[watch]) as bare,
        Home(root / "guarded", model).sdk(rows=[guard_row(), watch]) as guarded,
    ):

        def first_token(host):
            host.turn(DONE)
            time.sleep(0.1)  # lets the title request finish
            return float((root / "ms").read_text())

        paired((bare, guarded), first_token, 5)
        show(
            "time to first token, bare / guarded",
            "{:.1f} / {:.1f} ms".format(*paired((bare, guarded), first_token, 40)),
        )

        text = prose(400_000)
        used = {bare: [], guarded: []}

        def long_stream(host):
            began, before = time.perf_counter(), cpu(host.process)
            assert host.turn({"text": text}).answer == text
            used[host].append((cpu(host.process) - before) * 10)
            return time.perf_counter() - began

        alone, beside = paired((bare, guarded), long_stream, 21)
        show("100,000 deltas unthrottled, bare / guarded", f"{alone:.2f} / {beside:.2f} s = {beside / alone:.2f}×")
        show("CPU a delta there, host and sidecar", "{:.0f} / {:.0f} µs".format(*map(statistics.median, used.values())))

        def past_the_verdict(seed):
            looping = f"{'Well. ' * (seed % 7)}{LEAD}{UNIT * 200}"
            turn = guarded.turn({"text": looping, "rate": 100}, DONE)
            eventually(lambda: turn.requests[0].outcome != "open")
            return turn.requests[0].deltas - scan(looping).cut // 4

        late = [past_the_verdict(seed) for seed in range(11)]
        show("deltas past the verdict at 100 a second, median / worst", f"{statistics.median(late)} / {max(late)}")

        def converse(host, n):
            lead, began = f"Conversation {n}. {LEAD}", time.perf_counter()
            loops = [{"text": lead + UNIT * 100, "rate": 100, "end": "length"}, {"text": REST, "rate": 100}]
            turn = host.turn(*(loops if n % 2 else [{"text": lead + REST, "rate": 100}]))
            return turn.answer == lead + UNIT * (n % 2) + REST, time.perf_counter() - began

        for name, host in (("bare", bare), ("guarded", guarded)):
            with ThreadPoolExecutor(50) as pool:
                results = list(pool.map(converse, [host] * 50, range(50)))
            slowest = [max(seconds for _, seconds in results[odd::2]) for odd in (0, 1)]
            figures = f"{sum(right for right, _ in results)} correct; slowest healthy {slowest[0]:.1f} s, looping {slowest[1]:.1f} s"
            show(f"50 conversations at once, half looping, {name}", figures)


def on_its_own(root):
    def start():
        began = time.perf_counter()
        with Sidecar(root):
            return (time.perf_counter() - began) * 1000

    show("sidecar start to handshake", f"{statistics.median(start() for _ in range(21)):.0f} ms")
    with Sidecar(root) as sidecar:
        process, sizes = psutil.Process(sidecar.process.pid), []
        sidecar.stream(LEAD)
        time.sleep(2)
        before = sum(thread.user_time + thread.system_time for thread in process.threads())
        time.sleep(60)
        idle = (sum(thread.user_time + thread.system_time for thread in process.threads()) - before) / 60
        show("resident memory; idle CPU over a minute", f"{process.memory_info().rss / 1e6:.1f} MB; {idle:.3%}")
        for turn in range(1, 10_001):
            session = f"session-{turn}"
            sidecar.event("user/prompt", session, text=f"Task number {turn}, please.")
            sidecar.stream("", session=session, failure={"message": f"Unavailable {turn}", "status": 503})
            sidecar.stream(LEAD + UNIT * 30, "cut", session)
            sidecar.event("turn/end", session, turn=1, reason={"kind": "completed"})
            sidecar.commands.clear()
            sizes += [process.memory_info().rss / 1e6] * (turn in (2000, 6000, 10_000))
        time.sleep(2)
    logs, journal = (
        sum(p.stat().st_size for p in (root / "dsh-guard").glob(f"{name}*")) / 1e6 for name in ("guard.log", "journal")
    )
    show("memory after 2,000 / 6,000 / 10,000 eventful turns", " / ".join(f"{size:.1f}" for size in sizes) + " MB")
    show("logs and journal after them", f"{logs:.1f} and {journal:.1f} MB")


def calls(root):
    """`root` holds a full journal by now."""
    for name, text in (("small", prose(2000)), ("large", prose(2_000_000))):
        (root / name).write_text(text)

    def cli(*arguments):
        command = [sys.executable, "-m", "dsh_guard", *map(str, arguments)]
        return f"{median_ms(lambda: subprocess.run(command, capture_output=True, check=False, env={'DSH_HOME': str(root)}), 5):.0f}"

    show("CLI scan, 2,000 / 2,000,000 characters", f"{cli('scan', root / 'small')} / {cli('scan', root / 'large')} ms")
    others = [cli("classify", "429 slow down"), cli("config"), cli("log"), cli("log", "-n", 10_000), cli("doctor")]
    show("CLI classify / config / log / log -n 10000 / doctor", " / ".join(others) + " ms")
    with Sidecar(root) as sidecar:
        for method, params in [
            ("settings/get", {}),
            ("counters/get", {}),
            ("incidents/list", {}),
            ("incidents/list", {"text": "nowhere"}),
            ("suggestions", {}),
            ("classify", {"message": "oddly " * 2}),
            ("classify", {"message": "oddly " * 200_000}),
            ("scan", {"text": prose(2000)}),
            ("scan", {"text": prose(2_000_000)}),
        ]:
            milliseconds = median_ms(lambda method=method, params=params: sidecar.call(method, **params), 5)
            show(f"page call {method}, {len(json.dumps(params)):,} bytes", f"{milliseconds:.1f} ms")


def the_page(root, model):
    with WebHost(root, model).install().serving() as host, chromium() as browser:
        tab, figures = Tab(browser, host), []

        def open_activity():
            tab.open_settings("Activity").get_by_role("listitem").first.wait_for()
            tab.close_settings()

        for count in (10, 9990):
            host.journal.write([Incident(time.time(), "s", "dupguard", "cut", Text("a", "b"))] * count)
            figures.append(median_ms(open_activity))
        show("open Settings, Guard, Activity and close: 10 / 10,000 incidents", "{:.0f} / {:.0f} ms".format(*figures))


def main():
    heading("Overhead")
    with tempfile.TemporaryDirectory() as folder, ScriptedModel() as model:
        root = Path(folder)
        in_the_host(root, model)
        on_its_own(root / "alone")
        calls(root / "alone")
        the_page(root / "web", model)


if __name__ == "__main__":
    main()
