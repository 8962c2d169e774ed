"""A real small model behind the real DSH, served on loopback by anything that speaks OpenAI's chat API.

whole   Do capped and continued answers equal the uncapped ones, and at what cost in output tokens?
loops   How many prompts that make the model loop end in a sound answer?

docs/measurements.md has the set-up.
"""

import argparse
import json
import tempfile
from collections import Counter
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from urllib.parse import urlsplit

from dsh_guard.demo.host import guard_row, sdk_host
from tests.bench._relay import Relay
from tests.bench._report import heading, show
from tests.support import ROOT
from tests.support.hosts import openai_route

PROMPTS = json.loads((ROOT / "tests/cases/real_model_prompts.json").read_text("utf-8"))
UNCAPPED = 170  # tokens; five continuations, the default, could not finish a longer answer
PIECE, COPIES = 30, 4  # an answer in which some 30 characters stand four times still holds its loop


@dataclass
class Run:
    prompt: str
    ending: str
    answer: str
    tokens: int  # of output, over all requests
    requests: list


@contextmanager
def host(args, cap, *, guarded):
    """Gives a function that plays one prompt in a new session."""
    with tempfile.TemporaryDirectory() as folder, Relay(args.url) as relay:
        root = Path(folder)
        route, guard = openai_route(relay.url, args.model, cap), guard_row()
        route["config"]["providers"] = {args.provider: route["config"]["providers"]["local"]}
        guard["insert"][0]["name"] = (args.plugin.resolve() / "dsh_guard/bridge/index.js").as_uri()
        if args.config:
            (root / "home/dsh-guard").mkdir(parents=True)
            (root / "home/dsh-guard/config.toml").write_bytes(args.config.read_bytes())
        rows = [route, guard] if guarded else [route]
        with sdk_host(root, relay.url, rows, provider=args.provider, model=args.model, max_tokens=cap) as dsh:

            def play(prompt):
                result = dsh.run(prompt)
                requests = relay.take()
                tokens = sum(request["tokens"] for request in requests)
                run = Run(prompt, result.finish_reason, result.final_response, tokens, requests)
                if args.out:
                    with args.out.open("a", encoding="utf-8") as out:
                        print(json.dumps({"guarded": guarded, **asdict(run)}, ensure_ascii=False), file=out)
                return run

            yield play


def bare_runs(args, prompts, cap):
    """What DSH alone answers. At temperature 0 that does not change, so it is kept between runs."""
    kept = json.loads(args.cache.read_text("utf-8")) if args.cache and args.cache.exists() else {}
    runs = kept.setdefault(f"{args.url} {args.model} {cap}", {})
    if missing := [prompt for prompt in prompts if prompt not in runs]:
        with host(args, cap, guarded=False) as play:
            for prompt in missing:
                runs[prompt] = asdict(run := play(prompt))
                if run.ending == "error":
                    raise SystemExit(f"DSH alone got an error from {args.url}. Is {args.model} being served?")
                if args.cache:
                    args.cache.write_text(json.dumps(kept, ensure_ascii=False), "utf-8")
    return [Run(**runs[prompt]) for prompt in prompts]


def whole(args):
    cap, prompts = args.cap or 30, PROMPTS["whole"][:: args.every]
    uncapped = [run for run in bare_runs(args, prompts, UNCAPPED) if run.ending == "completed" and run.tokens > 2 * cap]
    heading(f"{args.model}: {len(uncapped)} of {len(prompts)} prompts finish uncapped and need over twice {cap} tokens")
    if not uncapped:
        return
    runs, equal = [], []
    with host(args, cap, guarded=True) as play:
        for bare in uncapped:
            runs.append(run := play(bare.prompt))
            equal.append(run.ending == "completed" and run.answer == bare.answer)
            verdict = "equal" if equal[-1] else f"differs ({run.ending})"
            show(bare.prompt[:60], f"{verdict}, {run.tokens} / {bare.tokens} tokens, {len(run.requests)} requests")
    chinese = [same for same, run in zip(equal, runs, strict=True) if not run.prompt.isascii()]
    show("equal to the uncapped answer", f"{sum(equal)} of {len(runs)} (Chinese: {sum(chinese)} of {len(chinese)})")
    show("endings", dict(Counter(run.ending for run in runs)))
    ratio = sum(run.tokens for run in runs) / sum(run.tokens for run in uncapped)
    show("output tokens, the probe included, against uncapped", f"{ratio:.2f}")


def holds_a_loop(answer):
    """Judged without the guard's detectors, so that every version is held to the same test."""
    text = " ".join("".join(char for char in answer if not char.isdigit()).split())
    pieces = Counter(text[at : at + PIECE] for at in range(len(text) - PIECE + 1))
    return max(pieces.values(), default=0) >= COPIES


def loops(args):
    cap, prompts = args.cap or 300, PROMPTS["loops"][:: args.every]
    looping = [run for run in bare_runs(args, prompts, cap) if run.ending == "max-tokens" and holds_a_loop(run.answer)]
    heading(f"{args.model}: {len(looping)} of {len(prompts)} prompts loop up to the cap of {cap} tokens in DSH alone")
    runs, sound = [], 0
    with host(args, cap, guarded=True) as play:
        for bare in looping:
            runs.append(run := play(bare.prompt))
            is_sound = run.ending == "completed" and bool(run.answer.strip()) and not holds_a_loop(run.answer)
            sound += is_sound
            verdict = "sound" if is_sound else f"{run.ending}{', with a loop' if holds_a_loop(run.answer) else ''}"
            show(run.prompt[:60], f"{verdict}, {run.tokens} tokens, {len(run.requests)} requests")
    show("sound: completed, not empty and without a loop", f"{sound} of {len(runs)}")
    show("answers without a loop, however they ended", sum(not holds_a_loop(run.answer) for run in runs))
    show("endings", dict(Counter(run.ending for run in runs)))
    show("output tokens", sum(run.tokens for run in runs))


def loopback(url):
    if urlsplit(url).hostname not in {"127.0.0.1", "localhost", "::1"}:
        raise argparse.ArgumentTypeError("the server must be on loopback")
    return url.rstrip("/").removesuffix("/v1")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("question", choices=["whole", "loops"])
    parser.add_argument("model")
    parser.add_argument("--url", type=loopback, default="http://127.0.0.1:11434")
    parser.add_argument("--provider", default="ollama", help="the route's name in DSH")
    parser.add_argument("--plugin", type=Path, default=ROOT, help="a checkout of dsh-guard; by default this one")
    parser.add_argument("--config", type=Path, help="the guard's config.toml; by default none")
    parser.add_argument("--cap", type=int, help="output tokens a request; by default 30 for whole and 300 for loops")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="play only every Nth prompt")
    parser.add_argument("--cache", type=Path, help="a file that keeps the answers of DSH alone")
    parser.add_argument("--out", type=Path, help="a file to add each run to, with its requests")
    args = parser.parse_args()
    {"whole": whole, "loops": loops}[args.question](args)


if __name__ == "__main__":
    main()
