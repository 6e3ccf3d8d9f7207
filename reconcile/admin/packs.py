from django.contrib import admin
from django.http import FileResponse, HttpRequest

from agreements.models import AgreementVersion
from cxr_site.admin.editable import page
from cxr_site.admin.site import site
from cxr_site.desk.forms import OptionalReasonForm, ReasonForm
from cxr_site.exports.downloads import download
from cxr_site.tenancy.roles import Role
from reconcile.admin.base import RecordAdmin
from reconcile.admin.forms import PacksForm
from reconcile.models import Cycle, Pack
from reconcile.services.intake import packs


@admin.register(Pack, site=site)
class PackAdmin(RecordAdmin[Pack]):
    list_display = ["__str__", "cycle", "name", "procedure", "uploaded_by", "uploaded_at"]
    list_select_related = ["cycle__partner"]
    list_filter = ["procedure", "cycle__partner"]
    search_fields = ["reference", "name", "=sha256"]
    exclude = ["content"]

    @page("Upload packs", PacksForm, detail=False)
    def add(self, request: HttpRequest, uploads: list[tuple[str, bytes]]) -> None:
        """Each pack makes its partner and cycle if they are new. One bad pack refuses them all."""
        uploaded = packs.upload_packs(uploads, by=self.actor(request))
        new = sum(each.created for each in uploaded)
        self.message_user(
            request, f"Packs stored and queued: {new}. Already stored: {len(uploaded) - new}."
        )

    @page("Download", role=Role.VIEWER)
    def original(self, request: HttpRequest, pack: Pack) -> FileResponse:
        return download(pack.content.read(), pack.name)

    @page("Use for its cycle", ReasonForm)
    def use(self, request: HttpRequest, pack: Pack, reason: str) -> Cycle:
        """The cycle runs again with this pack, in place of any that was uploaded later."""
        packs.use_pack(pack.cycle, pack, by=self.actor(request), reason=reason)
        return pack.cycle

    @page("Adopt its agreement", OptionalReasonForm, role=Role.OWNER)
    def adopt(self, request: HttpRequest, pack: Pack, reason: str) -> AgreementVersion:
        """The pack's section 1 and its procedure go on file for the partner."""
        return packs.adopt_agreement(pack, by=self.actor(request), reason=reason)
