"""Where a text stops: in which line, code fence or table."""

import re
from dataclasses import dataclass
from itertools import takewhile

FENCE = re.compile(r"^[ \t]*+(?P<marker>`{3,}+|~{3,}+)(?P<language>[^`\n]*+)$", re.MULTILINE)


def closes(fence: re.Match[str], opened: re.Match[str]) -> bool:
    return fence["marker"].startswith(opened["marker"]) and not fence["language"].strip()


def open_fence(text: str) -> re.Match[str] | None:
    """The line that opened the fence in which `text` ends."""
    opened = None
    for fence in FENCE.finditer(text):
        if opened is None:
            opened = fence
        elif closes(fence, opened):
            opened = None
    return opened


def _table_header(text: str) -> str:
    rows = list(takewhile(lambda line: line.lstrip().startswith("|"), reversed(text.rstrip().split("\n"))))
    return f"{rows[-1]}\n{rows[-2]}\n" if len(rows) > 2 and not rows[-2].strip("|-: ") else ""


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


@dataclass(frozen=True)
class Layout:
    text: str
    ink: str  # the text less its last blanks
    fragment: str  # its unfinished line
    fence: re.Match[str] | None
    header: str  # of the table in which it ends, with the rule

    @classmethod
    def of(cls, text: str) -> "Layout":
        return cls(text, text.rstrip(), text.rpartition("\n")[2], open_fence(text), _table_header(text))

    @property
    def blanks(self) -> str:
        return self.text[len(self.ink) :]

    @property
    def line_start(self) -> int:
        return len(self.text) - len(self.fragment)

    @property
    def in_mid_line(self) -> bool:
        return bool(self.fragment.strip())

    @property
    def in_lines(self) -> bool:
        """In code or a table, where the line is the unit and not the sentence."""
        return self.fence is not None or self.fragment.lstrip().startswith("|") or bool(self.header)
