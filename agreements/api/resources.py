from agreements.api import agreements, partners
from cxr_site.api.router import router

router.register("partners", partners.Partners)
router.register("products", partners.Products)
router.register("closed-days", partners.ClosedDays)
router.register("agreements", agreements.Agreements)
