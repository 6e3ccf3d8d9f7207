from django.utils.module_loading import autodiscover_modules

from cxr_site.api.router import router
from cxr_site.audit.api import Audit

app_name = "api"

autodiscover_modules("api.resources")
router.register("audit", Audit)
urlpatterns = router.urls
