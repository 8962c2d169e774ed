"""Thinking that decayed into filler: drop the filler and tell the model to act."""

from dsh_guard.policy import recovery
from dsh_guard.policy.attempt import Attempt
from dsh_guard.policy.scope import Scope
from dsh_guard.policy.state import Loop
from dsh_guard.protocol import Decision


def on_loop(scope: Scope, attempt: Attempt, loop: Loop) -> Decision:
    return recovery.after_cut(scope, attempt, loop, scope.settings.repeat_guard, trim=True, resume=True)
