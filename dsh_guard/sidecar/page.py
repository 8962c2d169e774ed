"""What the settings page and the CLI ask for. These calls may touch the disk, so they stay off the decision path."""

import re
import time
from datetime import date
from functools import lru_cache
from typing import Any

from dsh_guard import protocol, vocabulary
from dsh_guard.detect.loops.scanner import Scanner
from dsh_guard.detect.loops.verdict import Verdict
from dsh_guard.failures.causes import CAUSES
from dsh_guard.failures.classify import Classification, classify
from dsh_guard.failures.rules import matching_rule, wording
from dsh_guard.language import duration
from dsh_guard.policy.rehearsal import rehearse_failure, rehearse_text
from dsh_guard.settings.fields import SettingsError, fields, warnings, with_preset
from dsh_guard.settings.schema import SECTIONS, Rule
from dsh_guard.settings.store import Store
from dsh_guard.storage.journal import Journal
from dsh_guard.storage.paths import Home

Json = dict[str, Any]

_LABELS = {
    "handlers": vocabulary.HANDLERS,
    "kinds": vocabulary.KINDS,
    "counters": vocabulary.COUNTERS,
    "outcomes": vocabulary.OUTCOMES,
    "causes": {name: cause.label for name, cause in vocabulary.TURN_CAUSES.items()},
}


@lru_cache(1)
def _hidden_by(rules: tuple[Rule, ...]) -> list[int | None]:
    """For each rule, the place of an earlier one that takes every failure that it could match."""
    # Matching every pair of 500 rules would take seconds, so only those with the same words in them are tried.
    words = ["".join(re.findall(r"\w+", wording(rule.pattern).casefold())) for rule in rules]

    def hider(at: int, rule: Rule) -> int | None:
        alike = (other for place, other in enumerate(rules[:at]) if words[place] in words[at])
        earlier = (other for other in alike if other.match == "partial" or rule.match == "exact")
        found = matching_rule(earlier, rule.pattern, rule.provider.strip()) if rule.enabled else None
        return rules.index(found) if found else None

    return [hider(at, rule) for at, rule in enumerate(rules)]


def _verdict(verdict: Verdict | None) -> Json | None:
    return {"cut": verdict.cut, "keep": verdict.keep, "rule": verdict.rule, "why": verdict.why} if verdict else None


def _failure(request: protocol.ClassifyRequest) -> protocol.Failure:
    return protocol.Failure(request.message, status=request.status)


class Page:
    def __init__(self, home: Home, store: Store, journal: Journal, host_version: str = "") -> None:
        self.home, self.store, self.journal, self._host_version = home, store, journal, host_version

    def settings(self, _: protocol.Nothing) -> Json:
        self.store.refresh()
        store = self.store
        values, cautions = with_preset(store.values), warnings(store.settings)
        described = [
            {name: field.about[name] for name in ("label", "help", "rare", "choices", "picked_from")}
            | {"key": key, "section": field.section, "kind": field.kind, "min": field.meta.ge, "max": field.meta.le}
            | {"value": values[key], "default": field.under(values["preset"]), "set": key in store.values}
            | {"warning": cautions.get(key)}
            for key, field in fields().items()
        ]
        causes = [{"name": c.name, "action": c.action, "label": c.label, "hint": c.hint} for c in CAUSES]
        return {
            "path": str(store.path),
            "problem": store.problem,
            "sections": SECTIONS,
            "fields": described,
            "causes": causes,
            "hidden_by": _hidden_by(store.settings.retry.rules),
            "labels": _LABELS,
        }

    def change_settings(self, request: protocol.SettingsChange) -> Json:
        try:
            self.store.change(request.changes, request.seen, request.base)
        except SettingsError as error:
            error.text = error.labelled  # a page shows no keys
            raise
        return self.settings(protocol.Nothing())

    def counters(self, _: protocol.Nothing) -> Json:
        return self.journal.counters(date.today())

    def reset_counters(self, request: protocol.CounterReset) -> None:
        self.journal.reset_counters(request.name)

    def incidents(self, query: protocol.IncidentQuery) -> list[Json]:
        return self.journal.incidents(query.limit, before=query.before, handler=query.handler, text=query.text)

    def activity(self, query: protocol.ActivityQuery) -> list[Json]:
        found = {
            entry["id"]: entry
            for text in (query.text, *query.conversations)
            for entry in self.journal.activity(query.limit, query.before, query.handler, text, query.outcome)
        }
        return [found[number] for number in sorted(found, reverse=True)[: query.limit]]

    def clear_incidents(self, query: protocol.ActivityFilter) -> None:
        for text in (query.text, *query.conversations):
            self.journal.clear_incidents(query.handler, text, query.outcome)

    def test_text(self, request: protocol.ScanRequest) -> Json:
        result = rehearse_text(self.store.settings, request.channel, request.prompt, request.text)
        return {"outcome": result.outcome, "keep": result.keep, "verdict": _verdict(result.verdict)}

    def test_failure(self, request: protocol.ClassifyRequest) -> Json:
        result = rehearse_failure(self.store.settings, "web", _failure(request), request.provider, time.time())
        wait = None if result.delay_s is None else duration(result.delay_s)
        return {"outcome": result.outcome, "wait": wait, "why": result.why, "found": result.found}

    def scan(self, request: protocol.ScanRequest) -> Json | None:
        return _verdict(Scanner(self.store.settings, request.channel, request.prompt).feed(request.text))

    def classify(self, request: protocol.ClassifyRequest) -> Classification:
        return classify(_failure(request), self.store.settings.retry, time.time(), request.provider)

    def suggestions(self, _: protocol.Nothing) -> list[Json]:
        rules = self.store.settings.retry.rules
        failures = self.journal.unrecognised()
        return [row for row in failures if row["message"] and not matching_rule(rules, row["message"], row["provider"])]

    def doctor(self, request: protocol.DoctorRequest) -> object:
        from dsh_guard.install import doctor

        return doctor.examine(self.home, self.store, self._host_version, request.models)

    def import_settings(self, request: protocol.ImportRequest) -> object:
        from dsh_guard.install import migrate

        return migrate.run(self.home, self.store, apply=request.apply)
