from typing import TypeVar

from django.db.models import Model

from cxr_site.admin.base import TenantInline
from cxr_site.admin.editable import ServiceAdmin
from cxr_site.tenancy.roles import Role

Row = TypeVar("Row", bound=Model)
Parent = TypeVar("Parent", bound=Model)


class RecordAdmin(ServiceAdmin[Row]):
    """No field of these records is edited: each change has a page of its own."""

    write_role: Role | None = None


class RecordInline(TenantInline[Row, Parent]):
    write_role = None
    show_change_link = True
