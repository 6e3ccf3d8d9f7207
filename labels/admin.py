"""Labels in the admin. Nothing is edited in place but a convention: each change is a service."""

from typing import Any

from django.contrib import admin
from django.core.files.uploadedfile import UploadedFile
from django.http import FileResponse, HttpRequest

from agreements.models import Product
from cxr_site.admin.base import ReadOnlyAdmin
from cxr_site.admin.editable import EditableAdmin, ServiceAdmin, page
from cxr_site.admin.site import site
from cxr_site.desk.forms import ReasonForm
from cxr_site.exports.downloads import download
from cxr_site.tenancy.roles import Role
from labels import models
from labels.exports.statement import headline
from labels.forms import OneFileForm
from labels.services import deviations, intake


@admin.register(models.Medicine, site=site)
class MedicineAdmin(ReadOnlyAdmin[models.Medicine]):
    list_display = ["__str__", "state", "to_review", "errors", "frozen"]
    list_select_related = ["product", "current_check"]
    fields = ["product", "state", "days_to_follow", "current_check", "failure", "frozen"]
    search_fields = ["product__code", "product__name"]

    @admin.display(description="Verdict")
    def state(self, medicine: models.Medicine) -> str:
        return headline(medicine)[0]


@admin.register(models.LabelDocument, site=site)
class DocumentAdmin(ReadOnlyAdmin[models.LabelDocument]):
    list_display = ["name", "medicine", "role", "language", "country", "partner"]
    list_select_related = ["medicine__product", "partner"]
    list_filter = ["role"]
    search_fields = ["name", "medicine__product__code", "medicine__product__name"]


@admin.register(models.LabelVersion, site=site)
class VersionAdmin(ServiceAdmin[models.LabelVersion]):
    write_role = None
    list_display = ["__str__", "document__medicine", "name", "dated", "withdrawn_at"]
    list_select_related = ["document__medicine__product"]
    search_fields = ["name", "=sha256"]
    exclude = ["original", "reading"]

    @page("Upload a label", OneFileForm, detail=False)
    def add(
        self, request: HttpRequest, product: Product, file: "UploadedFile[bytes]", **facts: Any
    ) -> models.LabelVersion | None:
        """It becomes its document's next version, and the medicine is checked again."""
        upload = intake.Upload(file.read(), str(file.name), **facts)
        added = intake.add_files(product, [upload], by=self.actor(request))
        is_taken = added or upload.role == models.DEVIATION_LOG
        outcome = "has been added" if is_taken else "is already the current version"
        self.message_user(request, f"{upload.name} {outcome}.")
        return added[0] if added else None

    @page("Download the original", role=Role.VIEWER)
    def download_original(self, request: HttpRequest, version: models.LabelVersion) -> FileResponse:
        return download(intake.download_original(version, by=self.actor(request)), version.name)

    @page("Withdraw", ReasonForm)
    def withdraw(
        self, request: HttpRequest, version: models.LabelVersion, reason: str
    ) -> models.LabelVersion:
        """The version before it, if any, is checked again."""
        intake.withdraw_version(version, by=self.actor(request), reason=reason)
        return version


@admin.register(models.LabelFlag, site=site)
class FlagAdmin(ReadOnlyAdmin[models.LabelFlag]):
    list_display = ["__str__", "medicine", "state", "why", "owner", "due"]
    list_select_related = ["medicine__product", "owner"]
    list_filter = ["standing", "type", "status"]
    exclude = ["key", "basis", "position"]


@admin.register(models.FlagDecision, site=site)
class DecisionAdmin(ReadOnlyAdmin[models.FlagDecision]):
    list_display = ["__str__", "flag", "reason", "decided_by", "decided_at"]
    list_select_related = ["flag"]


@admin.register(models.LoggedDeviation, site=site)
class DeviationAdmin(ReadOnlyAdmin[models.LoggedDeviation]):
    list_display = ["reference", "medicine", "document", "description", "withdrawn_at"]
    list_select_related = ["medicine__product"]


@admin.register(models.LabelConvention, site=site)
class ConventionAdmin(EditableAdmin[models.LabelConvention]):
    write_role = Role.APPROVER
    list_display = ["name", "source", "target", "role"]
    create_row = staticmethod(deviations.create_convention)
    change_row = staticmethod(deviations.change_convention)
    delete_row = staticmethod(deviations.delete_convention)


@admin.register(models.LabelRecord, site=site)
class RecordAdmin(ReadOnlyAdmin[models.LabelRecord]):
    list_display = ["name", "size", "key_fingerprint"]
    exclude = ["content"]
