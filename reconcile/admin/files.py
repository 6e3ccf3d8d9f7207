from typing import Any

from django.contrib import admin, messages
from django.core.files.uploadedfile import UploadedFile
from django.http import FileResponse, HttpRequest

from cxr_site.admin.editable import page
from cxr_site.admin.site import site
from cxr_site.desk.forms import ReasonForm
from cxr_site.exports.downloads import download
from cxr_site.tenancy.roles import Role
from reconcile.admin import forms
from reconcile.admin.base import RecordAdmin
from reconcile.formats.listings.blank_workbook import blank_workbook
from reconcile.models import FileShare, SavedMapping, SourceFile
from reconcile.services.intake import files as file_services
from reconcile.services.intake import mappings, originals, unplaced


def add_files(
    pages: RecordAdmin[Any], request: HttpRequest, uploads: list[tuple[str, bytes]], **target: Any
) -> None:
    for file in file_services.add_files(uploads, by=pages.actor(request), **target):
        _report(pages, request, file)


def _report(pages: RecordAdmin[Any], request: HttpRequest, file: SourceFile) -> None:
    pages.message_user(request, f"{file}: {file.rows} rows, as {', '.join(file.blocks)}.")
    if file.warnings or file.unplaced:
        caution = f"{file} has warnings, or rows that went to no cycle: see Files and File shares."
        pages.message_user(request, caution, messages.WARNING)


@admin.register(SourceFile, site=site)
class FileAdmin(RecordAdmin[SourceFile]):
    list_display = ["name", "partner", "blocks", "rows", "uploaded_at", "withdrawn_at", "purged_at"]
    list_select_related = ["partner"]
    list_filter = ["partner"]
    search_fields = ["name", "=sha256"]
    exclude = ["original"]

    @page("Add files", forms.FilesForm, detail=False)
    def add(self, request: HttpRequest, **fields: Any) -> None:
        """A file feeds every cycle that its rows' dates touch."""
        add_files(self, request, **fields)

    @page("Blank workbook", role=Role.VIEWER, detail=False)
    def blank_workbook(self, request: HttpRequest) -> FileResponse:
        return download(blank_workbook(), "listings.xlsx")

    @page("Download the original")
    def download_original(self, request: HttpRequest, file: SourceFile) -> FileResponse:
        return download(originals.download_original(file, by=self.actor(request)), file.name)

    @page("Replace", forms.ReplacementForm)
    def replace(
        self, request: HttpRequest, old: SourceFile, file: "UploadedFile[bytes]", reason: str
    ) -> SourceFile:
        """The old file is withdrawn only if the new one can be read."""
        by = self.actor(request)
        new = file_services.replace_file(old, file.read(), str(file.name), by=by, reason=reason)
        _report(self, request, new)
        return new

    @page("Withdraw", ReasonForm)
    def withdraw(self, request: HttpRequest, file: SourceFile, reason: str) -> SourceFile:
        """Its rows leave the cycles that it fed. Earlier runs keep them."""
        file_services.withdraw_file(file, by=self.actor(request), reason=reason)
        return file

    @page("Purge the original", ReasonForm, role=Role.OWNER)
    def purge(self, request: HttpRequest, file: SourceFile, reason: str) -> SourceFile:
        """The file's own bytes are deleted for good. Its digest and its rows stay."""
        originals.purge_original(file, by=self.actor(request), reason=reason)
        return file


@admin.register(FileShare, site=site)
class ShareAdmin(RecordAdmin[FileShare]):
    list_display = ["__str__", "covers_from", "covers_to", "basis", "unplaced", "set_aside_by"]
    list_select_related = ["file", "partner"]
    list_filter = ["block", "partner"]
    exclude = ["held"]

    @page("Say whose rows these are", forms.PlacingForm)
    def place(self, request: HttpRequest, share: FileShare, partner: Any) -> SourceFile:
        """For a name that is no partner's. It holds for every file, from now on."""
        unplaced.give_to(share, partner, by=self.actor(request))
        return share.file

    @page("Set its unplaced rows aside", ReasonForm)
    def set_aside(self, request: HttpRequest, share: FileShare, reason: str) -> FileShare:
        """They will hold up no cycle."""
        unplaced.set_aside(share, by=self.actor(request), reason=reason)
        return share


@admin.register(SavedMapping, site=site)
class MappingAdmin(RecordAdmin[SavedMapping]):
    list_display = ["__str__", "mapping", "saved_at"]
    list_select_related = ["partner"]
    list_filter = ["block", "partner"]

    @page("Save a mapping", forms.MappingForm, detail=False)
    def add(self, request: HttpRequest, partner: Any, block: Any, mapping: Any) -> SavedMapping:
        """It takes the place of any for that partner and listing, for files added from now on."""
        return mappings.save_mapping(partner, block, mapping, by=self.actor(request))
