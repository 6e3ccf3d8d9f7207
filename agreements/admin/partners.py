from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from agreements.forms import ClosedDayForm, PartnerForm, ProductForm
from agreements.models import ClosedDay, Partner, Product
from agreements.services import closed_days, partners, products
from cxr_site.admin.editable import EditableAdmin
from cxr_site.admin.site import site
from cxr_site.tenancy.access import has_role
from cxr_site.tenancy.roles import Role


@admin.register(Partner, site=site)
class PartnerAdmin(EditableAdmin[Partner]):
    form = PartnerForm
    list_display = ["code", "name", "procedure", "cadence", "first_cycle_start", "active"]
    list_filter = ["active", "procedure", "cadence"]
    search_fields = ["code", "name"]
    create_row = staticmethod(partners.create_partner)
    change_row = staticmethod(partners.change_partner)
    delete_row = staticmethod(partners.delete_partner)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["procedure"] if obj and not has_role(request, Role.OWNER) else []

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return has_role(request, Role.OWNER)


@admin.register(Product, site=site)
class ProductAdmin(EditableAdmin[Product]):
    form = ProductForm
    list_display = ["code", "name", "synonyms"]
    search_fields = ["code", "name"]
    create_row = staticmethod(products.create_product)
    change_row = staticmethod(products.change_product)
    delete_row = staticmethod(products.delete_product)


@admin.register(ClosedDay, site=site)
class ClosedDayAdmin(EditableAdmin[ClosedDay]):
    form = ClosedDayForm
    list_display = ["day", "name"]
    write_role = Role.OWNER
    create_row = staticmethod(closed_days.create_closed_day)
    change_row = staticmethod(closed_days.change_closed_day)
    delete_row = staticmethod(closed_days.delete_closed_day)
