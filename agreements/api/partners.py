from typing import Any

import django_filters
from django_filters.rest_framework import FilterSet
from rest_framework import serializers

from agreements.contract.procedures import BLOCK_CHOICES
from agreements.forms import PartnerForm
from agreements.models import ClosedDay, Partner, Product, start_of_this_month
from agreements.services import closed_days, partners, products
from cxr_site.api.resource import EditableResource
from cxr_site.api.serializers import ModelBody, NamesField
from cxr_site.tenancy.roles import Role


class PartnerSerializer(ModelBody[Partner]):
    required_inputs = serializers.ListField(
        child=serializers.ChoiceField(BLOCK_CHOICES),
        required=False,
        help_text=Partner._meta.get_field("required_inputs").help_text,
    )

    number_rules = NamesField(required=False, help_text="Such as: ignore the prefix GB-ACME-")

    class Meta:
        model = Partner
        fields = ["id", *PartnerForm.Meta.fields, "created_at"]

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        return attrs if self.partial else {"first_cycle_start": start_of_this_month()} | attrs


class PartnerFilter(FilterSet):  # type: ignore[misc]
    code = django_filters.CharFilter(lookup_expr="iexact")

    class Meta:
        model = Partner
        fields = ["active", "procedure", "cadence"]


class Partners(EditableResource[Partner]):
    """Licensing partners and their schedules. Changing a procedure or deleting takes an owner."""

    queryset = Partner.objects.all()
    serializer_class = PartnerSerializer
    filterset_class = PartnerFilter
    create_row = staticmethod(partners.create_partner)
    change_row = staticmethod(partners.change_partner)
    delete_row = staticmethod(partners.delete_partner)


class ProductSerializer(ModelBody[Product]):
    synonyms = NamesField(required=False, help_text="Other names that listings use.")

    class Meta:
        model = Product
        fields = ["id", "code", "name", "synonyms", "other_company"]


class Products(EditableResource[Product]):
    """Products, with the other names by which listings know them."""

    queryset = Product.objects.all()
    serializer_class = ProductSerializer
    filterset_fields = ["code"]
    create_row = staticmethod(products.create_product)
    change_row = staticmethod(products.change_product)
    delete_row = staticmethod(products.delete_product)


class ClosedDaySerializer(ModelBody[ClosedDay]):
    class Meta:
        model = ClosedDay
        fields = ["id", "day", "name"]


class ClosedDays(EditableResource[ClosedDay]):
    """Days on which the company is shut. Business days skip them."""

    queryset = ClosedDay.objects.all()
    serializer_class = ClosedDaySerializer
    filterset_fields = {"day": ["gte", "lte"]}
    write_role = Role.OWNER
    create_row = staticmethod(closed_days.create_closed_day)
    change_row = staticmethod(closed_days.change_closed_day)
    delete_row = staticmethod(closed_days.delete_closed_day)
