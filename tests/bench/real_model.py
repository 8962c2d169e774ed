"""A real small model behind DSH, with and without the guard. Arguments: a model's name, and a file for the answers.

Needs Ollama serving that model on loopback; docs/measurements.md has the set-up.
"""

import json
import os
import sys
import tempfile
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.request import ProxyHandler, Request, build_opener

from dsh_guard.demo.host import guard_row, openai_route, sdk_host
from dsh_guard.storage.journal import Journal
from tests.bench._report import heading, show
from tests.support.cases import scan

URL = f"http://127.0.0.1:{os.environ.get('OLLAMA_PORT', '11434')}"
CAP = 200
PROMPTS = [
    "Write a detailed guide to baking sourdough bread.",
    "Explain how TCP congestion control works.",
    "Write a Python class for a bank account, with docstrings and examples.",
    "Write a bash script that backs up a folder and keeps the last seven copies.",
    "Make a table of the planets with their size, distance and number of moons.",
    "List thirty ideas for a weekend project.",
    "Write a short story about a lighthouse keeper.",
    "Write a song about rain, with a chorus.",
    "What is 17 times 23? Show your steps.",
    "What is the capital of Portugal?",
    "Write a JSON array of ten users with an id, a name and an email address.",
    "Compare SQL and NoSQL databases in depth.",
    "Write an HTML page with a contact form and some CSS.",
    "Write the sentence 'Practice makes perfect.' 20 times.",
    "Plan a five-day trip to Kyoto.",
    "Draft a polite email that asks for a deadline to be moved.",
    "请详细介绍一下长城的历史。",
    "写一篇关于春天的短文。",
    "用 Python 写一个快速排序，并解释每一步。",
    "列出十条提高睡眠质量的建议。",
    "什么是机器学习？",
    "给我一份三天的北京旅游计划。",
]


class Relay(BaseHTTPRequestHandler):
    """Fixes the sampling, and leaves out DSH's runtime context, which a model this small answers instead of the prompt."""

    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        messages = [m for m in body["messages"] if "Current runtime context" not in str(m["content"])[:60]]
        body |= {"messages": messages, "temperature": 0.3, "seed": 1} | ({} if body.get("tools") else {"max_tokens": 1})
        request = Request(URL + self.path, json.dumps(body).encode(), {"content-type": "application/json"})
        with suppress(OSError), build_opener(ProxyHandler({})).open(request) as upstream:
            self.send_response(200)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            for line in upstream:
                self.wfile.write(line)


def play(root, url, model, guarded):
    rows = [openai_route(url, model, CAP), *[guard_row()] * guarded]
    with sdk_host(root, url, rows, provider="local", model=model, max_tokens=CAP) as dsh:
        for prompt in PROMPTS:
            result = dsh.run(prompt)
            messages = [event["data"] for event in result.events if event["type"] == "assistant/message"]
            marks = [mark for message in messages for mark in message["stream"][-1]["chunk"].get("guard", [])]
            yield {
                "guarded": guarded,
                "prompt": prompt,
                "ending": result.finish_reason,
                "answer": result.final_response,
                "still_loops": bool(scan(result.final_response, prompt=prompt)),
                "marks": marks,
                "streamed": "".join(
                    text for m in messages for record in m["stream"] for text in record.get("texts", [])
                ),
            }


def main(model, output):
    heading(f"{model}, {len(PROMPTS)} prompts, output cap {CAP} tokens")
    relay = ThreadingHTTPServer(("127.0.0.1", 0), Relay)
    Thread(target=relay.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder, Path(output).open("w", encoding="utf-8") as answers:
        for guarded in (False, True):
            root, runs = Path(folder, str(guarded)), []
            for run in play(root, f"http://127.0.0.1:{relay.server_port}", model, guarded):
                runs.append(run)
                print(json.dumps(run, ensure_ascii=False), file=answers, flush=True)
            name = "guarded" if guarded else "bare"
            show(f"{name}: endings", dict(Counter(run["ending"] for run in runs)))
            show(f"{name}: answers that hold a loop", sum(run["still_loops"] for run in runs))
            show(
                f"{name}: characters streamed / delivered",
                [sum(len(run[key]) for run in runs) for key in ("streamed", "answer")],
            )
        incidents = Journal(root / "home/dsh-guard/journal.sqlite3").incidents(1000)
        show("interventions", dict(Counter(row["kind"] for row in incidents)))


if __name__ == "__main__":
    main(*sys.argv[1:])
