from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView

from cxr_site.admin.site import site
from cxr_site.api.views import DocsView
from cxr_site.tenancy.views import join, switch_tenant

handler400 = "cxr_site.web.uploads.bad_request"
handler500 = "cxr_site.web.errors.server_error"
handler404 = "cxr_site.api.errors.page_not_found"

urlpatterns = [
    path("", include("agreements.urls")),
    path("", include("reconcile.urls")),
    path("", include("reconcile.signoff.urls")),
    path("", include("reconcile.correspondence.urls")),
    path("", include("reconcile.exports.urls")),
    path("labels/", include("labels.urls")),
    path("", include("evals.urls")),
    path("audit/", include("cxr_site.audit.urls")),
    path("settings/", include("cxr_site.desk.tenant_settings.urls")),
    path("settings/feeds/", include("reconcile.feeds.urls")),
    path("settings/webhooks/", include("cxr_site.webhooks.urls")),
    path("accounts/", include("cxr_site.accounts.urls")),
    path("accounts/switch/", switch_tenant, name="switch_tenant"),
    path("accounts/join/<str:secret>/", join, name="accept_invitation"),
    path("admin/", site.urls),
    path("api/v1/schema/", SpectacularAPIView.as_view(), name="schema"),
    path("api/v1/docs/", DocsView.as_view(), name="api_docs"),
    path("api/v1/", include("cxr_site.api.urls")),
]
