"""To look things up. They are changed at the desk or through the API."""

from django.contrib import admin

from cxr_site.admin.base import ReadOnlyAdmin
from cxr_site.admin.site import site
from reconcile.correspondence.models import Contact, Evidence, Letter, PartnerLink, PartnerReply


@admin.register(Contact, site=site)
class ContactAdmin(ReadOnlyAdmin[Contact]):
    list_display = ["email", "partner", "name", "role", "copied"]
    search_fields = ["email", "name", "partner__code"]


@admin.register(Letter, site=site)
class LetterAdmin(ReadOnlyAdmin[Letter]):
    list_display = ["cycle", "kind", "status", "sent_on", "due_on", "answered_on"]
    list_filter = ["kind"]
    list_select_related = ["cycle__partner"]
    search_fields = ["cycle__partner__code", "subject"]
    exclude = ["original"]


@admin.register(PartnerLink, site=site)
class PartnerLinkAdmin(ReadOnlyAdmin[PartnerLink]):
    list_display = ["__str__", "cycle", "status", "expires_at", "created_by"]
    list_select_related = ["cycle__partner"]
    search_fields = ["cycle__partner__code"]
    exclude = ["digest"]


@admin.register(PartnerReply, site=site)
class PartnerReplyAdmin(ReadOnlyAdmin[PartnerReply]):
    list_display = ["cycle", "kind", "status", "received_on", "name"]
    list_filter = ["kind", "status"]
    list_select_related = ["cycle__partner"]
    search_fields = ["cycle__partner__code", "name", "file_name"]
    exclude = ["original"]


@admin.register(Evidence, site=site)
class EvidenceAdmin(ReadOnlyAdmin[Evidence]):
    list_display = ["file_name", "cycle", "added_by", "added_at", "withdrawn_at"]
    list_select_related = ["cycle__partner"]
    search_fields = ["cycle__partner__code", "file_name", "description"]
    exclude = ["original"]
