"""Import paths of earlier releases, and where their names live today.

A module that is gone and has one successor is that successor. Any other module in the table falls
back on its successors for a name that it lacks. mypy keeps cxr itself to today's paths.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

MOVED = {
    "agreements.admin.base": "cxr_site.admin.editable",
    "agreements.forms": "cxr_site.desk.pages",
    "agreements.services.audited": "cxr_site.audit.audited",
    "agreements.views": "agreements.views.partners",
    "evals.commands.check_labels": "evals.commands.check_keys",
    "evals.labels": "evals.answer_keys",
    "evals.labels.check": "evals.answer_keys.check",
    "evals.labels.derivation": "evals.answer_keys.derivation",
    "evals.labels.pairing": "evals.answer_keys.pairing",
    "evals.labels.parser": "evals.answer_keys.parser",
    "reconcile.admin.forms": "cxr_site.desk.forms",
    "reconcile.api.agreements": "agreements.api.agreements",
    "reconcile.api.audit": "cxr_site.audit.api",
    "reconcile.api.errors": "cxr_site.api.errors",
    "reconcile.api.filters": "cxr_site.api.filters",
    "reconcile.api.partners": "agreements.api.partners",
    "reconcile.api.schema": "cxr_site.api.schema",
    "reconcile.api.serializers": "cxr_site.api.serializers",
    "reconcile.api.urls": "cxr_site.api.urls",
    "reconcile.api.views": "cxr_site.api.resource",
    "reconcile.cli.verify": "cxr_site.signoff.cli",
    "reconcile.downloads": "cxr_site.exports.downloads",
    "reconcile.engine.records": "agreements.contract.procedures",
    "reconcile.engine.references": "cxr_site.text",
    "reconcile.engine.rulebook": "agreements.contract.procedures",
    "reconcile.engine.run_input": "agreements.contract.terms",
    "reconcile.engine.serialisation": "cxr_site.text",
    "reconcile.engine.terms": "agreements.contract.terms",
    "reconcile.engine.wording": "cxr_site.text",
    "reconcile.exports.colours": "cxr_site.exports.colours",
    "reconcile.exports.csv_tables": "cxr_site.exports.csv_tables",
    "reconcile.exports.file_names": "cxr_site.exports.downloads",
    "reconcile.exports.lettering": "cxr_site.exports.lettering",
    "reconcile.exports.spreadsheet": "cxr_site.exports.spreadsheet cxr_site.exports.sheet_rows",
    "reconcile.exports.typesetting": "cxr_site.exports.typesetting",
    "reconcile.formats.archives": "cxr_site.files.archives",
    "reconcile.formats.calendars": "agreements.contract.calendars",
    "reconcile.formats.decoding": "cxr_site.files.decoding",
    "reconcile.formats.limits": "cxr_site.files.limits",
    "reconcile.formats.listings.cells": "reconcile.formats.listings.statuses",
    "reconcile.formats.listings.countries": "cxr_site.files.countries",
    "reconcile.formats.listings.headings": "cxr_site.text",
    "reconcile.formats.pack_amendments": "agreements.contract.pack_amendments",
    "reconcile.formats.pack_header": "agreements.contract.pack_header reconcile.formats.pack_writer",
    "reconcile.formats.pack_lines": "agreements.contract.pack_lines",
    "reconcile.formats.pack_terms": "agreements.contract.pack_terms",
    "reconcile.formats.pack_windows": "agreements.contract.pack_windows",
    "reconcile.formats.problems": "cxr_site.files.problems",
    "reconcile.formats.sheets": "cxr_site.files.sheets",
    "reconcile.formats.sheets.cell_text": "cxr_site.files.sheets.cell_text",
    "reconcile.formats.sheets.delimited": "cxr_site.files.sheets.delimited",
    "reconcile.formats.sheets.html_tables": "cxr_site.files.sheets.html_tables",
    "reconcile.formats.sheets.sheet": "cxr_site.files.sheets.sheet",
    "reconcile.formats.sheets.spreadsheet_xml": "cxr_site.files.sheets.spreadsheet_xml",
    "reconcile.formats.sheets.xls": "cxr_site.files.sheets.xls",
    "reconcile.formats.sheets.xlsx": "cxr_site.files.sheets.xlsx",
    "reconcile.formats.values": "cxr_site.files.dates",
    "reconcile.formats.xml_tree": "cxr_site.files.xml_tree",
    "reconcile.forms.cycles": "cxr_site.desk.forms",
    "reconcile.forms.uploads": "cxr_site.desk.forms",
    "reconcile.management.commands.verify": "cxr_site.management.commands.verify",
    "reconcile.management.standalone": "cxr_site.management.standalone",
    "reconcile.exports.run_records": "reconcile.services.review.listing",
    "reconcile.models.blobs": "cxr_site.storage.models",
    "reconcile.models.cycles": "reconcile.models.review",
    "reconcile.models.files": "cxr_site.storage.models agreements.contract.procedures",
    "reconcile.models.jobs": "cxr_site.jobs.models",
    "reconcile.models.lookups": "cxr_site.storage.lookups",
    "reconcile.readers.hosted.anthropic_adapter": "cxr_site.hosted.anthropic_adapter",
    "reconcile.readers.hosted.calls": "cxr_site.hosted.calls",
    "reconcile.readers.hosted.client": "cxr_site.hosted.client",
    "reconcile.readers.hosted.environment": "cxr_site.hosted.environment reconcile.readers.hosted.reader",
    "reconcile.readers.hosted.ledger": "cxr_site.hosted.ledger",
    "reconcile.readers.hosted.model": "cxr_site.hosted.model",
    "reconcile.readers.hosted.openai_adapter": "cxr_site.hosted.openai_adapter",
    "reconcile.readers.hosted.prices": "cxr_site.hosted.prices",
    "reconcile.readers.hosted.streaming": "cxr_site.hosted.streaming",
    "reconcile.readers.hosted.transport": "cxr_site.hosted.transport",
    "reconcile.readers.protocol": "cxr_site.errors",
    "reconcile.services.assembly": "reconcile.services.runs.assembly",
    "reconcile.services.bulk": "cxr_site.storage.bulk",
    "reconcile.services.carry_over": "reconcile.services.carry_over.carrying",
    "reconcile.services.comparison": "reconcile.services.runs.comparison",
    "reconcile.services.cross_references": "reconcile.services.review.cross_references",
    "reconcile.services.cycles": "reconcile.services.cycles.lifecycle",
    "reconcile.services.decisions": "reconcile.services.review.decisions",
    "reconcile.services.digest": "reconcile.services.cycles.digest cxr_site.jobs.digest",
    "reconcile.services.drafts": "reconcile.services.intake.drafts",
    "reconcile.services.errors": "cxr_site.errors",
    "reconcile.services.execution": "reconcile.services.runs.execution",
    "reconcile.services.file_rows": "reconcile.services.intake.file_rows",
    "reconcile.services.files": "reconcile.services.intake.files reconcile.services.intake.previews",
    "reconcile.services.findings": "reconcile.services.findings.changes",
    "reconcile.services.handover": "reconcile.services.carry_over.handover",
    "reconcile.services.history": "reconcile.services.carry_over.history",
    "reconcile.services.identity": "reconcile.services.carry_over.identity",
    "reconcile.services.inputs": "reconcile.services.cycles.inputs",
    "reconcile.services.intake": "reconcile.services.intake.uploads reconcile.services.cycles.lifecycle",
    "reconcile.services.jobs": "cxr_site.jobs.queue",
    "reconcile.services.lapses": "reconcile.services.carry_over.lapses",
    "reconcile.services.mappings": "reconcile.services.intake.mappings",
    "reconcile.services.new_terms": "reconcile.services.runs.new_terms",
    "reconcile.services.note_readers": "reconcile.services.runs.note_readers",
    "reconcile.services.notes": "reconcile.services.review.notes",
    "reconcile.services.originals": "reconcile.services.intake.originals cxr_site.storage.originals",
    "reconcile.services.packs": "reconcile.services.intake.packs",
    "reconcile.services.periods": "reconcile.services.cycles.periods",
    "reconcile.services.placement": "reconcile.services.intake.placement",
    "reconcile.services.runs": "reconcile.services.runs.queueing",
    "reconcile.services.schedule": "reconcile.services.cycles.schedule cxr_site.jobs.periodic",
    "reconcile.services.search": "reconcile.services.findings.search",
    "reconcile.services.status": "reconcile.services.cycles.status",
    "reconcile.services.tables": "reconcile.services.runs.tables",
    "reconcile.services.tracking": "reconcile.services.findings.tracking",
    "reconcile.services.typed_text": "cxr_site.typed_text",
    "reconcile.signed_record.members": "cxr_site.signoff.verification",
    "reconcile.signed_record.verification": "cxr_site.signoff.verification",
    "reconcile.signoff.authentication": "cxr_site.signoff.authentication",
    "reconcile.signoff.forms": "cxr_site.signoff.forms cxr_site.desk.forms reconcile.signoff.views",
    "reconcile.signoff.models": "cxr_site.signoff.models",
    "reconcile.signoff.records": "reconcile.signoff.services",
    "reconcile.signoff.services": "cxr_site.signoff.steps",
    "reconcile.signoff.templatetags": "cxr_site.templatetags",
    "reconcile.signoff.templatetags.signoff": "cxr_site.templatetags.desk",
    "reconcile.signoff.views": "cxr_site.signoff.pages",
    "reconcile.signoff.wording": "cxr_site.desk.wording reconcile.signoff.services",
    "reconcile.tasks": "cxr_site.jobs.tasks",
    "reconcile.templatetags.desk": "cxr_site.templatetags.desk reconcile.templatetags.cycles",
    "reconcile.templatetags.desk_tables": "cxr_site.templatetags.desk_tables",
    "reconcile.tenant_settings": "cxr_site.desk.tenant_settings",
    "reconcile.tenant_settings.api_keys": "cxr_site.desk.tenant_settings.api_keys",
    "reconcile.tenant_settings.calendars": "agreements.views.calendars",
    "reconcile.tenant_settings.confirming": "cxr_site.desk.tenant_settings.confirming",
    "reconcile.tenant_settings.forms": "cxr_site.desk.tenant_settings.forms",
    "reconcile.tenant_settings.general": "cxr_site.desk.tenant_settings.general",
    "reconcile.tenant_settings.links": "cxr_site.desk.tenant_settings.links",
    "reconcile.tenant_settings.members": "cxr_site.desk.tenant_settings.members",
    "reconcile.tenant_settings.products": "agreements.views.products",
    "reconcile.tenant_settings.tabs": "cxr_site.desk.tenant_settings.tabs",
    "reconcile.tenant_settings.urls": "cxr_site.desk.tenant_settings.urls",
    "reconcile.views.audit": "cxr_site.audit.views",
    "reconcile.views.badges": "cxr_site.desk.badges",
    "reconcile.views.links": "cxr_site.desk.pages",
    "reconcile.views.pages": "cxr_site.desk.pages",
    "reconcile.views.review": "reconcile.views.review_words",
    "reconcile.views.slots": "cxr_site.desk.slots",
    "reconcile.views.tables": "cxr_site.desk.tables",
    "reconcile.views.wording": "agreements.contract.procedures cxr_site.desk.wording",
    "reconcile.worker": "cxr_site.jobs.worker",
}


def install() -> None:
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _Finder)


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in MOVED:
            return None
        spec = PathFinder.find_spec(name, path)
        # Below an old package's path lie its successor's files, which must not load twice.
        if spec and spec.origin and name.rpartition(".")[0] not in MOVED:
            spec.loader = _Remainder(name, spec.origin)
            return spec
        return ModuleSpec(name, _Gone(name, ""))


class _Remainder(SourceFileLoader):
    def create_module(self, spec: ModuleSpec) -> ModuleType:
        """Not in `exec_module`, which a coverage tool replaces."""
        _fall_back(module := ModuleType(spec.name))
        return module


class _Gone(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        if " " in MOVED[self.name]:
            _fall_back(module)
        else:
            sys.modules[self.name] = import_module(MOVED[self.name])


def _fall_back(module: ModuleType) -> None:
    def find(name: str) -> Any:
        folders = vars(module).get("__path__", [])
        # `from package import submodule` asks here first, and must import nothing else.
        if not name.startswith("__") and not PathFinder.find_spec(name, folders):
            for successor in map(import_module, MOVED[module.__name__].split()):
                if hasattr(successor, name):
                    return getattr(successor, name)
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    vars(module)["__getattr__"] = find
