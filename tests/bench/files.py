"""Real files, each sent as the content of a write. Arguments: folders; by default, this Python's own library.

None of them is a loop. One that is cut must carry the promise, and pass on its second try.
"""

import json
import sys
import sysconfig
from collections import Counter
from pathlib import Path

from tests.bench._report import heading, show
from tests.support.cases import scan

LONGEST = 40_960  # characters; few models write more in one call
SHORTEST = 1000


def texts(folders):
    """The start of each distinct text file."""
    seen = set()
    for path in (path for folder in folders for path in sorted(Path(folder).rglob("*")) if path.is_file()):
        try:
            with path.open(encoding="utf-8") as file:
                text = file.read(LONGEST)
        except (OSError, UnicodeDecodeError):
            continue
        if len(text) >= SHORTEST and "\0" not in text and hash(text) not in seen:
            seen.add(hash(text))
            yield path, text


def tries(arguments):
    """The cuts that a model meets if it writes the same call again for as long as it is told that it may."""
    cuts = []
    while (verdict := scan(arguments, "tool-args", earlier_cuts=cuts)) and len(cuts) < 6:
        cuts.append(verdict)
        if not verdict.data:
            break
    return cuts, verdict is None


def main(folders):
    heading("Real files as a write")
    outcomes = Counter()
    for path, text in texts(folders):
        cuts, passed = tries(json.dumps({"file_path": path.name, "content": text}, ensure_ascii=False))
        outcomes[f"passed on try {len(cuts) + 1}" if passed else "never passed"] += 1
        if cuts:
            show(str(path)[-62:], ", ".join(f"{cut.rule} at {cut.cut:,}" for cut in cuts))
    for outcome, count in sorted(outcomes.items()):
        show(outcome, f"{count:,}")


if __name__ == "__main__":
    main(sys.argv[1:] or [sysconfig.get_path("stdlib")])
