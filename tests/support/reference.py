"""Generates docs/settings.md from the declarations. Run: python -m tests.support.reference"""

import json

from dsh_guard.failures.causes import CAUSES
from dsh_guard.settings.fields import fields
from dsh_guard.settings.schema import SECTIONS
from tests.support import ROOT

PATH = ROOT / "docs" / "settings.md"
INTRODUCTION = """\
<!-- Generated from dsh_guard/settings/schema.py by `python -m tests.support.reference`. -->
# Settings

Change settings on the web page (Settings → Guard), with `dsh-guard config set KEY VALUE`, or by editing
`$DSH_HOME/dsh-guard/config.toml`. A change applies to the next stream, with no restart. The environment
variable `DSH_GUARD_CONFIG` names another file, for CI.

```toml
preset = "relaxed"

[auto_continue]
max_continues = 3

[[retry.rules]]
pattern = "worker is warming up"
action = "retry"    # retry, wait, probe or stop
match = "partial"   # or exact
provider = "relay"  # optional
enabled = true
```

The file holds only what you set, and a value that you set outranks the preset. It is UTF-8, at most 4 MiB.
A BOM, CRLF, and the letter case of keys and keywords make no difference, and your comments survive changes
made on the page. A file with an error is refused whole, with the key or line. It is never overwritten, and the
last good settings stay in force, across restarts too.

Two options are not in this file, because they are needed before Python runs. With `required: true`, a turn fails
while the guard is down; see [Unattended runs](unattended.md). `python` names a ready interpreter,
for offline machines. Install the plugin's `dsh_guard/bridge/requirements.txt` into that interpreter, and add this
row to `$DSH_HOME/profiles/<profile>/cordis.patch.yml`, in place of the `[]` that a new file has:

```yaml
- id: guard
  config: { python: /opt/guard-env/bin/python }
```
"""


def _row(*cells):
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _default(field):
    if field.kind == "list" and field.default:
        return ", ".join(field.default)
    presets = "".join(f"; {name}: `{value}`" for name, value in field.about["presets"].items())
    return f"`{json.dumps(field.default)}`{presets}"


def render():
    lines = [INTRODUCTION]
    for section in sorted(SECTIONS, key=bool):
        lines += [f"## {SECTIONS[section].en}\n", _row("key", "default", "allowed", "meaning"), _row(*["---"] * 4)]
        lines += [
            _row(f"`{f.key}`", _default(f), f.allowed.en, f"{f.about['label'].en}. {f.about['help'].en}")
            for f in fields().values()
            if f.section == section
        ]
        lines.append("")
    lines += [
        "## Built-in causes\n",
        "In the order in which they are tried. `retry.disabled_builtins` takes these names.\n",
    ]
    lines += [_row("name", "action", "meaning", "hint"), _row(*["---"] * 4)]
    lines += [_row(f"`{cause.name}`", cause.action, cause.label.en, cause.hint.en) for cause in CAUSES]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PATH.write_text(render(), "utf-8")
