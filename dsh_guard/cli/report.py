"""dsh-guard report"""

import sys
from argparse import Namespace

import msgspec

from dsh_guard.cli.inputs import open_journal
from dsh_guard.language import duration
from dsh_guard.storage.entries import TurnReport
from dsh_guard.storage.log import local_time, one_line
from dsh_guard.vocabulary import OUTCOMES, TurnOutcome

# Where conversations differ, the first of these decides. 1 and 2 are the command's own failures; 75 is EX_TEMPFAIL.
_EXIT_STATUSES: dict[TurnOutcome, int] = {"person": 3, "running": 5, "later": 75, "finished": 0}
_NO_TURN = 4


def _deciding(turns: list[TurnReport], session: str) -> list[TurnReport]:
    """Each conversation's last turn. A subagent's decides only if it was asked for: its parent has dealt with it."""
    own = (turn for turn in turns if turn.session == (session or turn.conversation))
    return list({turn.session: turn for turn in own}.values())


def _describe(turn: TurnReport) -> list[str]:
    who = turn.session if turn.session == turn.conversation else f"{turn.session} (subagent of {turn.conversation})"
    tokens = f"{turn.input_tokens:,} in, {turn.output_tokens:,} out{' (estimated)' if turn.estimated else ''}"
    details = {
        "Why": turn.why and turn.why.en,
        "Models": ", ".join(turn.models),
        "Requests": turn.requests,
        "Tokens": tokens if turn.requests else "",
        "Waited": turn.waited_s and duration(turn.waited_s).en,
        "Waits until": turn.waiting_until and local_time(turn.waiting_until),
        "Come back": turn.come_back and local_time(turn.come_back),
    }
    cause = f" ({turn.cause})" if turn.cause else ""
    return [
        f"{local_time(turn.started)} {who}: {OUTCOMES[turn.outcome].en}{cause}",
        *(f"  {name + ':':13}{value}" for name, value in details.items() if value),
    ]


def run(arguments: Namespace) -> int:
    session = arguments.session or ""
    with open_journal() as (journal, path):
        turns = journal.turns(session=session, since=arguments.since or 0)
    if turns and not session and arguments.since is None:
        turns = [turn for turn in turns if turn.conversation == turns[-1].conversation]
    for turn in turns:
        print(msgspec.json.encode(turn).decode() if arguments.json else "\n".join(map(one_line, _describe(turn))))
    outcomes = {turn.outcome for turn in _deciding(turns, session)}
    if not outcomes:
        print(f"dsh-guard: no guarded turn matches in {path}. If DSH ran, the guard did not.", file=sys.stderr)
    return next((status for outcome, status in _EXIT_STATUSES.items() if outcome in outcomes), _NO_TURN)
