"""Forms for the admin and the desk. None is saved: its `cleaned_data` goes to a service."""

from datetime import date
from typing import Any

from django import forms
from django.db import models

from agreements.contract.procedures import Block
from agreements.form_fields import (
    AmendmentsField,
    CodesField,
    CountriesField,
    DayInput,
    LinesField,
    WindowField,
)
from agreements.models import (
    AMENDMENT_FIELDS,
    TERM_FIELDS,
    AgreementVersion,
    Amendment,
    ClosedDay,
    Partner,
    Product,
    start_of_this_month,
)
from cxr_site.desk.forms import Guarded

MOST_MONTHS_UNASKED = 13


def _typed(kind: type[forms.Field], model: type[models.Model], name: str) -> Any:
    """A form field of our own for a JSON column, with the column's label and help."""
    column: Any = model._meta.get_field(name)
    label = column.verbose_name[0].upper() + column.verbose_name[1:]
    return kind(label=label, help_text=column.help_text, required=not column.blank)


class ProductForm(forms.ModelForm[Product]):
    synonyms = LinesField(required=False, help_text="Other names that listings use, one a line.")

    class Meta:
        model = Product
        fields = ["code", "name", "synonyms", "other_company"]


class PartnerForm(forms.ModelForm[Partner]):
    required_inputs = forms.MultipleChoiceField(
        choices=[(block.value, block.value) for block in Block],
        widget=forms.CheckboxSelectMultiple,
        required=False,
        help_text=Partner._meta.get_field("required_inputs").help_text,
    )

    number_rules = _typed(LinesField, Partner, "number_rules")

    class Meta:
        model = Partner
        fields = [
            "code",
            "name",
            "procedure",
            "cadence",
            "as_at_offset",
            "required_inputs",
            "first_cycle_start",
            "number_rules",
            "active",
        ]
        widgets = {"first_cycle_start": DayInput}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not self.instance.pk and not self.initial.get("first_cycle_start"):
            self.initial["first_cycle_start"] = start_of_this_month()

    def clean_first_cycle_start(self) -> date | None:
        """A slip in the year would open a cycle for every month since."""
        first: date | None = self.cleaned_data["first_cycle_start"]
        if first and first != self.instance.first_cycle_start:
            now = start_of_this_month()
            months = (now.year - first.year) * 12 + now.month - first.month + 1
            if months > MOST_MONTHS_UNASKED and self.data.get("catch_up") != str(first):
                self.fields = dict(self.fields)  # they are being gone through
                self.fields["catch_up"] = forms.ChoiceField(
                    label="Past cycles",
                    choices=[(str(first), f"Yes, open cycles for all {months} months")],
                    widget=forms.RadioSelect,
                    required=False,
                )
                raise forms.ValidationError(
                    f"The schedule would open cycles for {months} months. "
                    "Correct the date, or confirm it below."
                )
        return first


class ClosedDayForm(forms.ModelForm[ClosedDay]):
    class Meta:
        model = ClosedDay
        fields = ["day", "name"]
        widgets = {"day": DayInput}


class AgreementVersionForm(forms.ModelForm[AgreementVersion]):
    """For `record_version(partner, **cleaned_data)` and `revise_version(version, ...)`."""

    products = _typed(CodesField, AgreementVersion, "products")
    formats = _typed(CodesField, AgreementVersion, "formats")
    outbound_countries = _typed(CountriesField, AgreementVersion, "outbound_countries")
    inbound_countries = _typed(CountriesField, AgreementVersion, "inbound_countries")
    serious = _typed(WindowField, AgreementVersion, "serious")
    non_serious = _typed(WindowField, AgreementVersion, "non_serious")
    fatal = _typed(WindowField, AgreementVersion, "fatal")
    inbound_serious = _typed(WindowField, AgreementVersion, "inbound_serious")
    inbound_non_serious = _typed(WindowField, AgreementVersion, "inbound_non_serious")
    inbound_fatal = _typed(WindowField, AgreementVersion, "inbound_fatal")
    acknowledgement = _typed(WindowField, AgreementVersion, "acknowledgement")
    logging = _typed(WindowField, AgreementVersion, "logging")
    limited_windows = _typed(LinesField, AgreementVersion, "limited_windows")
    amendments = AmendmentsField(
        required=False,
        help_text="One a line, such as: AMD-01 ADD PRD-3300 effective 2026-06-10, or "
        "AMD-02 WINDOW serious 5 calendar days effective 2026-06-15. "
        "An amendment that makes several changes has a line for each.",
    )
    reason = forms.CharField(required=False, max_length=2000, help_text="For the audit trail.")

    class Meta:
        model = AgreementVersion
        fields = TERM_FIELDS
        widgets = {"effective": DayInput}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.initial["amendments"] = [str(a) for a in self.instance.as_terms().amendments]


class EditProductForm(Guarded, ProductForm):
    pass


class EditPartnerForm(Guarded, PartnerForm):
    pass


class CorrectionForm(Guarded, AgreementVersionForm):
    pass


class AmendmentForm(forms.ModelForm[Amendment]):
    """For `record_amendment(version, **cleaned_data)`."""

    window = _typed(WindowField, Amendment, "window")
    reason = forms.CharField(required=False, max_length=2000, help_text="For the audit trail.")

    class Meta:
        model = Amendment
        fields = AMENDMENT_FIELDS
        widgets = {"effective": DayInput}


class ImportForm(forms.Form):
    """For `import_agreements`."""

    file = forms.FileField(help_text="Section 1 of a pack as text, or a CSV file of versions.")
    partner = forms.ModelChoiceField(
        Partner.objects.all(), required=False, help_text="Needed if the file names no partner."
    )
