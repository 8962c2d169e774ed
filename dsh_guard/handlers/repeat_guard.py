"""Thinking that decayed into filler: drop the filler and tell the model to act."""

from dsh_guard.policy import cuts
from dsh_guard.policy.attempt import Attempt
from dsh_guard.policy.scope import Scope
from dsh_guard.policy.watch import Loop
from dsh_guard.protocol import Decision


def on_loop(scope: Scope, attempt: Attempt, loop: Loop) -> Decision:
    return cuts.after_cut(scope, attempt, loop, scope.settings.repeat_guard, trim=True, resume=True)
