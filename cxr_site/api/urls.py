from django.utils.module_loading import autodiscover_modules

from cxr_site.api.router import router
from cxr_site.audit.api import Audit
from cxr_site.webhooks.api import Deliveries, Webhooks

app_name = "api"

autodiscover_modules("api.resources")
router.register("audit", Audit)
router.register("webhooks", Webhooks)
router.register("deliveries", Deliveries)
urlpatterns = router.urls
