from typing import Any

from django.contrib import admin
from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from agreements.contract.pack_terms import write_terms
from agreements.contract.procedures import EXTENDED
from agreements.forms import AgreementVersionForm, AmendmentForm, ImportForm
from agreements.models import WINDOW_FIELDS, AgreementVersion, Partner
from agreements.services import versions
from agreements.services.imports import import_agreements
from cxr_site.admin.editable import EditableAdmin, page
from cxr_site.admin.site import site
from cxr_site.tenancy.roles import Role

RECORD = ["revision", "replaces", "recorded_at", "used_at"]
WINDOWS_HELP = (
    "The third box caps business days at so many calendar days. Business days, fatal and inbound "
    f"windows, and an empty acknowledgement window need {EXTENDED}."
)
USED_HELP = (
    "A run has used this version, so it will stay on file as it is. "
    "Saving a change records a new revision, which later runs use."
)


@admin.register(AgreementVersion, site=site)
class AgreementVersionAdmin(EditableAdmin[AgreementVersion]):
    form = AgreementVersionForm
    list_display = ["__str__", "partner", "effective", "current", "used_at"]
    list_filter = ["partner"]
    search_fields = ["reference", "partner__code", "partner__name"]
    write_role = Role.OWNER
    create_row = staticmethod(versions.record_version)
    change_row = staticmethod(versions.revise_version)
    delete_row = staticmethod(versions.delete_version)

    def get_queryset(self, request: HttpRequest) -> QuerySet[AgreementVersion]:
        return super().get_queryset(request).select_related("partner", "replaced_by")

    def get_fieldsets(self, request: HttpRequest, obj: AgreementVersion | None = None) -> Any:
        if obj and not self.has_change_permission(request, obj):
            return [(None, {"fields": ["partner", "section_1", "current", *RECORD]})]
        heading = ["partner", "reference", "version", "effective"]
        scope = ["products", "formats", "outbound_countries", "inbound_countries"]
        return [
            (None, {"fields": heading, "description": USED_HELP if obj and obj.used_at else ""}),
            ("Scope", {"fields": scope}),
            (
                "Windows",
                {
                    "fields": [*WINDOW_FIELDS, "limited_windows", "calendar"],
                    "description": WINDOWS_HELP,
                },
            ),
            ("Amendments", {"fields": ["amendments"]}),
            ("Record", {"fields": ["reason", *(RECORD if obj else [])]}),
        ]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["partner", "section_1", "current", *RECORD] if obj else []

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.may_write(request) and (obj is None or obj.is_current)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.may_write(request) and (obj is None or obj.used_at is None)

    @admin.display(boolean=True)
    def current(self, version: AgreementVersion) -> bool:
        return version.is_current

    def section_1(self, version: AgreementVersion) -> str:
        return format_html("<pre>{}</pre>", write_terms(version.as_terms()))

    @page("Record an amendment", AmendmentForm, role=Role.OWNER)
    def amend(
        self, request: HttpRequest, version: AgreementVersion, **fields: Any
    ) -> AgreementVersion:
        """If a run has used this version, the amendment goes into a new revision of it."""
        amended = versions.record_amendment(version, by=self.actor(request), **fields)
        self.message_user(request, f"{fields['reference']} is recorded in {amended}.")
        return amended

    @page("Import agreements", ImportForm, role=Role.OWNER, detail=False)
    def import_file(
        self, request: HttpRequest, file: "UploadedFile[bytes]", partner: Partner | None
    ) -> None:
        """Every version in the file is recorded, or none is."""
        recorded = import_agreements(
            file.read(), str(file.name), by=self.actor(request), partner=partner
        )
        self.message_user(request, f"Agreement versions on file from {file.name}: {len(recorded)}.")
