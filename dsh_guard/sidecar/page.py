"""What the settings page and the CLI ask for. These calls may touch the disk, so they stay off the decision path."""

import time
from datetime import date
from functools import lru_cache
from typing import Any

from dsh_guard import protocol, vocabulary
from dsh_guard.detect.loops.scanner import Scanner
from dsh_guard.failures.causes import CAUSES
from dsh_guard.failures.classify import Classification, classify
from dsh_guard.failures.rules import matching_rule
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
    "causes": {c.name: c.label for c in CAUSES} | {name: c.label for name, c in vocabulary.TURN_CAUSES.items()},
}


@lru_cache(1)
def _hidden_by(rules: tuple[Rule, ...]) -> list[int | None]:
    """For each rule, the place of an earlier one that takes every failure that it could match."""

    def hider(at: int, rule: Rule) -> int | None:
        earlier = (other for other in rules[:at] if other.match == "partial" or rule.match == "exact")
        found = matching_rule(earlier, rule.pattern, rule.provider.strip()) if rule.enabled else None
        return rules.index(found) if found else None

    return [hider(at, rule) for at, rule in enumerate(rules)]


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

    def clear_incidents(self, _: protocol.Nothing) -> None:
        self.journal.clear_incidents()

    def scan(self, request: protocol.ScanRequest) -> Json | None:
        verdict = Scanner(self.store.settings, request.channel, request.prompt).feed(request.text)
        if not verdict:
            return None
        return {"cut": verdict.cut, "keep": verdict.keep, "rule": verdict.rule, "why": verdict.why}

    def classify(self, request: protocol.ClassifyRequest) -> Classification:
        return classify(protocol.Failure(request.message), self.store.settings.retry, time.time(), request.provider)

    def suggestions(self, _: protocol.Nothing) -> list[Json]:
        rules = self.store.settings.retry.rules
        failures = self.journal.unrecognised()
        return [row for row in failures if row["message"] and not matching_rule(rules, row["message"], row["provider"])]

    def doctor(self, _: protocol.Nothing) -> object:
        from dsh_guard.install import doctor

        return doctor.examine(self.home, self.store, self._host_version)

    def import_settings(self, request: protocol.ImportRequest) -> object:
        from dsh_guard.install import migrate

        return migrate.run(self.home, self.store, apply=request.apply)
