"""The dsh-guard command. Each subcommand is a module with a `run`, imported only when it is used."""

import argparse
import io
import os
import sys
from importlib import import_module

from dsh_guard import __version__
from dsh_guard.cli import moments


class UsageError(Exception):
    """Bad input; its message names the cause."""


def _name(typed: str) -> str:
    """An unset shell variable must not pass for "any"."""
    if not typed.strip():
        raise argparse.ArgumentTypeError("it is empty")
    return typed.strip()


def _add_filters(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--session", type=_name, metavar="ID", help="only this session and its subagents")
    parser.add_argument("--since", type=moments.moment, metavar="T", help=moments.FORMS)
    parser.add_argument("--json", action="store_true", help="one JSON object a line")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="dsh-guard", description="The command line of the dsh-guard plugin for DSH.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary)

    command("demo", "play a loop, an output cap and a rate limit against the real DSH, without and with the guard")

    scan = command("scan", "show where the guard would cut a text, what it would keep, and why")
    scan.add_argument("file", nargs="?", default="-", help="a UTF-8 text file (default: standard input)")
    scan.add_argument("--channel", choices=["text", "reasoning", "tool-args"], default="text", help="default: text")
    scan.add_argument("--prompt", default="", help="what the user had asked for")
    scan.add_argument(
        "--json",
        action="store_true",
        help="batch mode: read JSON lines {id, channel, text, prompt}, write {id, cut, keep, rule}",
    )

    classify = command("classify", "explain what the guard does about a provider's error")
    classify.add_argument(
        "message", nargs="*", help="the error as DSH shows it (default: standard input); with --json, a file"
    )
    classify.add_argument("--status", type=int, help="the HTTP status, if the message does not begin with it")
    classify.add_argument("--provider", default="", help="for rules that name one")
    classify.add_argument(
        "--json",
        action="store_true",
        help="batch mode: read JSON lines {id, failure: {message, code, status}}, write {id, action, wait_s, cause}",
    )

    replay = command("replay", "show where the guard would have acted in stored DSH sessions; nothing is changed")
    replay.add_argument("paths", nargs="*", metavar="PATH", help="session logs or their folders (default: DSH's own)")
    replay.add_argument(
        "--json",
        action="store_true",
        help="write {id, noted, ended, unfinished} for each turn. A file that is not DSH's own is then read as "
        "JSON lines {id, prompt, tools, calls_before, steps: [{reasoning, text, calls: [CALL]}]}, "
        "where CALL is {name, arguments, result, error, seconds}",
    )

    doctor = command("doctor", "check the installation; the exit status is 1 if there is a problem")
    doctor.add_argument(
        "--profile", type=_name, metavar="NAME", help="fail unless this profile is guarded, and build its environment"
    )
    doctor.add_argument("--json", action="store_true")

    report = command("report", "say how turns ended, why, and what they cost (default: the latest conversation)")
    report.epilog = (
        "Exit status: 0 finished, 75 try again later, 3 needs a person, 4 no guarded turn matches, 5 still under way."
    )
    _add_filters(report)

    log = command("log", "list recent incidents, oldest first")
    log.add_argument(
        "-n", "--lines", type=int, metavar="N", help="how many (default: 20; all with --session or --since)"
    )
    log.add_argument("-f", "--follow", action="store_true", help="keep printing new ones")
    log.add_argument("--handler", default="", choices=["repeat_guard", "dupguard", "auto_continue", "retry", "sidecar"])
    _add_filters(log)

    config = command("config", "show, set, reset or import settings")
    config.set_defaults(action="show", key="")
    actions = config.add_subparsers(dest="action", metavar="ACTION")
    actions.add_parser("show", help="print the effective settings, or one").add_argument("key", nargs="?", default="")
    setter = actions.add_parser("set", help="change one setting")
    setter.add_argument("key")
    setter.add_argument(
        "value", help='text, a number, true or false, or a list such as \'["a", "b"]\'; put -- before a leading dash'
    )
    reset = actions.add_parser("reset", help="return settings to their defaults").add_mutually_exclusive_group(
        required=True
    )
    reset.add_argument("key", nargs="?", default="")
    reset.add_argument("--all", action="store_true")
    importer = actions.add_parser(
        "import", help="preview what can be carried over from the plugins that this one replaces"
    )
    importer.add_argument("--apply", action="store_true", help="carry it over")
    return parser


def main() -> int:
    arguments = _parser().parse_args()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        status: int = import_module(f"{__name__}.{arguments.command}").run(arguments)
        sys.stdout.flush()
    except UsageError as error:
        print(f"dsh-guard: {error}", file=sys.stderr)
        return 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
    return status
