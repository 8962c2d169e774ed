"""Reasons to let a finding pass. Every rule's findings go through the same gates.

the allow-list          without end
copied from a source    until it outruns the source
asked for               up to the amount, and to ASKED_CEILING
"Not a loop"            up to CEILING
written again           the rest of that file or fenced block, up to CEILING
"""

import re
from collections.abc import Iterable, Sequence

from dsh_guard.detect.loops.asked import asked_in
from dsh_guard.detect.loops.context import Context, squeeze
from dsh_guard.detect.loops.frames import LONG_FRAME, next_report
from dsh_guard.detect.loops.periods import period_of, reduced, run_of
from dsh_guard.detect.loops.sources import LONGEST_SOURCE
from dsh_guard.detect.loops.trim import whole_end
from dsh_guard.detect.loops.units import is_allowed, unit_of
from dsh_guard.detect.loops.verdict import Finding, Verdict
from dsh_guard.settings.schema import Dupguard

CEILING = 50_000  # characters of repetition in one block
ASKED_CEILING = 100_000

_DEFAULT_THRESHOLD = Dupguard().threshold
_MISCOUNT = 1.25  # models overshoot an amount that they were asked for
_CELL = 6  # characters
_UNCOUNTED = 2000  # characters of repetition that was asked for with no amount
_UNCOUNTED_WORDS = 16_000  # and of a list of words
_AT_ONCE = 2 * LONG_FRAME  # a run that begins so soon is what the reply set out to write
_WRITTEN = 20_000  # characters that a verdict remembers
_SHINGLE = 12
_QUOTE = 100
_SAME_STRETCH = 0.7
_WORD = re.compile(r"[^\W\d_\u2e80-\ud7ff]+|[^\s\x00-\x7f。，！？]")


def _outline(text: str) -> str:
    return re.sub(r"\d+", "0", squeeze(text))


def _resembles(sample: str, text: str) -> bool:
    """Whether most of a sample stands in a text, numbers aside."""
    if not sample.strip():
        return sample[:_SHINGLE] in text
    sample, text = _outline(sample.strip()[:1000]), _outline(text)
    shingles = [sample[at : at + _SHINGLE] for at in range(0, len(sample), _SHINGLE)]
    return 3 * sum(shingle in text for shingle in shingles) >= 2 * len(shingles)


def _holds(sample: str, quote: str) -> bool:
    """Whether a sample has most of a quotation's words, however it is punctuated or numbered."""
    words, sample = _WORD.findall(quote[:_QUOTE]), sample.casefold()
    return 3 * sum(word in sample for word in words) >= 2 * len(words)


class Gates:
    def __init__(self, context: Context, prompt: str, allowed: Iterable[str], earlier_cuts: Sequence[Verdict]) -> None:
        self._context, self._prompt = context, prompt
        self._allowed, self._earlier_cuts = tuple(allowed), tuple(earlier_cuts)
        self._passed: dict[str, tuple[int, float]] = {}  # by rule, a run's start and the length of its next look
        self._allowed_runs: dict[str, int] = {}  # by rule, the start of the run that the user allowed
        self._allowed_to = self._alike_to = 0  # how far allowed runs reach: any, and those with equal rounds
        self._rewritten: int | None = None  # the section that is on its second try
        self._spared = self._spared_to = 0  # towards the ceiling
        self._wanted = range(0)  # the latest stretch that was copied or asked for

    def verdict(self, finding: Finding) -> Verdict | None:
        """A run that has passed is not looked at again until it has grown by a share, which keeps the cost flat."""
        length = self._context.end - finding.start
        start, due = self._passed.get(finding.kind.name, (None, 0.0))
        if start == finding.start and length < due:
            return None
        self._passed[finding.kind.name] = finding.start, next_report(length)
        return self._judge(finding)

    def _judge(self, finding: Finding) -> Verdict | None:
        context, kind = self._context, finding.kind
        if self._is_outranked(finding) or self._is_listed(finding):
            return None
        length = context.end - finding.start
        asked = self._length_asked(finding)
        if length <= asked or (length <= LONGEST_SOURCE and context.sources.cover(context.since(finding.start))):
            self._wanted = range(finding.start, context.end)
            return None
        spared = self._is_rewritten(finding) or self._is_allowed(finding)
        if spared and self._spare(finding) <= CEILING:
            return None
        runaway = spared or asked >= ASKED_CEILING or self._ran_away_before(finding)
        data = not runaway and self._may_be_meant(finding)
        keep = self._keep(finding, asked)
        unit = unit_of(finding.sample)
        written = self._written(finding) if data or runaway else ""
        return Verdict(
            kind.name, context.end, keep, finding.sample, data, kind.handler, kind.why, unit, written, runaway
        )

    def _may_be_meant(self, finding: Finding) -> bool:
        context = self._context
        is_laid_out = finding.shape != "prose" and not finding.kind.noise
        return context.channel != "reasoning" and (context.verbatim or is_laid_out or finding.kind.words)

    def _is_outranked(self, finding: Finding) -> bool:
        """Whether the text is an exact repeat, for which the user has raised the threshold."""
        settings = self._context.settings.dupguard
        if not finding.kind.near or settings.threshold <= _DEFAULT_THRESHOLD:
            return False
        recent = self._context.recent(4 * settings.max_unit)
        for raw in (recent, recent[:-LONG_FRAME]):  # the repeat may have ended within the frame
            text = reduced(raw, settings)
            period = period_of(text, min(settings.max_unit, settings.window // settings.threshold))
            if period >= settings.min_unit and run_of(text, period) >= 2 * period:
                return True
        return False

    def _is_listed(self, finding: Finding) -> bool:
        sample = squeeze(finding.sample) or finding.sample
        return any((squeeze(text) or text) in sample for text in self._context.settings.allow)

    def _length_asked(self, finding: Finding) -> float:
        """How many characters of this run the prompt accounts for."""
        context, is_prose = self._context, finding.shape == "prose"
        if context.channel == "reasoning" and is_prose:
            return 0
        asked = asked_in(self._prompt)
        if asked.quoted and not finding.kind.varied and not any(_holds(finding.sample, q) for q in asked.quoted):
            return 0
        # A list's items may be alike if they are data, or if the prompt names them, as in "300 🌹".
        may_be_items = finding.kind.varied or not is_prose or self._is_named(finding.sample)
        copies = asked.copies if asked.repetition else 0
        length = max(
            (asked.items if may_be_items else copies) * (context.end - finding.start) / finding.rounds,
            asked.characters if may_be_items else 0,
            0 if is_prose else asked.cells * _CELL,
            _UNCOUNTED if asked.repetition and not asked.items else 0,
            _UNCOUNTED_WORDS if asked.words and finding.kind.words else 0,
        )
        return min(_MISCOUNT * length, ASKED_CEILING)

    def _is_named(self, sample: str) -> bool:
        words = set(_WORD.findall(sample.casefold())[1:-1])  # a sample may begin and end in mid-word
        prompt = self._prompt.casefold()
        return all(word in prompt for word in words)

    def _is_allowed(self, finding: Finding) -> bool:
        """Once a run is known to be allowed it stays so, and covers what other rules find in the same stretch."""
        context, kind = self._context, finding.kind
        if not self._allowed:
            return False
        known = self._allowed_runs.get(kind.name) == finding.start
        run = context.since(finding.start) if finding.sample.strip() else finding.sample
        if not (known or unit_of(finding.sample) in self._allowed or is_allowed(run, self._allowed)):
            # A varied run may pass from one repetition into another, so it does not vouch for a stricter rule.
            allowed_to = self._allowed_to if kind.varied else self._alike_to
            return allowed_to - finding.start >= _SAME_STRETCH * (context.end - finding.start)
        self._allowed_runs[kind.name], self._allowed_to = finding.start, context.end
        if not kind.varied:
            self._alike_to = context.end
        return True

    def _is_rewritten(self, finding: Finding) -> bool:
        context = self._context
        if self._rewritten != context.section and context.channel != "reasoning":
            promised = [cut for cut in self._earlier_cuts if cut.data]
            if any(self._is_same(finding, cut) for cut in promised) and not self._ran_away_before(finding):
                self._rewritten = context.section
        return self._rewritten == context.section

    def _is_same(self, finding: Finding, cut: Verdict) -> bool:
        """A second try may trip a rule sooner or later than the first did."""
        if finding.kind.words and cut.rule == finding.kind.name and finding.start <= _AT_ONCE:
            return True  # the model is not shown the words that were cut, so it will choose others
        return _resembles(finding.sample, cut.written) or _resembles(cut.sample, self._written(finding))

    def _ran_away_before(self, finding: Finding) -> bool:
        runaways = [cut for cut in self._earlier_cuts if cut.runaway]
        if finding.kind.words:
            return any(cut.rule == finding.kind.name for cut in runaways)
        return any(_resembles(finding.sample, cut.written) for cut in runaways)

    def _written(self, finding: Finding) -> str:
        context = self._context
        return context.since(max(min(context.section, finding.start), context.end - _WRITTEN))

    def _spare(self, finding: Finding) -> int:
        self._spared += self._context.end - max(finding.start, self._spared_to)
        self._spared_to = self._context.end
        return self._spared

    def _keep(self, finding: Finding, asked: float) -> int:
        """What was copied or asked for stays, however far the model ran on."""
        context = self._context
        wanted = finding.start + int(asked) if asked else 0
        if finding.start < self._wanted.stop and not asked:
            wanted = self._wanted.stop
        if wanted <= finding.keep:
            return finding.keep
        return whole_end(context, min(wanted, context.end), (context.end - finding.start) / finding.rounds)
