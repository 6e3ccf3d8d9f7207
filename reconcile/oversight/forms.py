from typing import Any

from django import forms
from django.http import QueryDict

from agreements.models import Partner
from reconcile.month.summary import Month
from reconcile.oversight.figures import Oversight

USUAL_MONTHS = 12
MOST_MONTHS = 240


def _month_field(label: str) -> forms.DateField:
    return forms.DateField(
        label=label,
        required=False,
        input_formats=["%Y-%m"],
        error_messages={"invalid": "Write a month as 2026-06."},
        widget=forms.Select,
    )


class PeriodForm(forms.Form):
    """For the page and the API. With nothing chosen: all partners, the last twelve months."""

    since = _month_field("From")
    until = _month_field("To")
    partner: Any = forms.ModelChoiceField(None, required=False, empty_label="All")

    def __init__(self, query: QueryDict) -> None:
        last, months = Month.due(), Month.all()
        data: Any = query.copy()
        data["until"] = data.get("until") or last.key
        earlier = [month for month in months if month.key <= str(data["until"])][:USUAL_MONTHS]
        data["since"] = data.get("since") or (earlier[-1].key if earlier else data["until"])
        super().__init__(data)
        fields: dict[str, Any] = self.fields
        fields["partner"].queryset = Partner.objects.order_by("code")
        for name in "since", "until":
            offered = {month.key: str(month) for month in months or [last]}
            fields[name].widget.choices = sorted(({data[name]: data[name]} | offered).items())

    def clean(self) -> dict[str, Any]:
        since, until = (self.cleaned_data.get(name) for name in ("since", "until"))
        if since and until and not 0 <= (until - since).days <= MOST_MONTHS * 30:
            raise forms.ValidationError("Choose a period that runs forward, for under 20 years.")
        return self.cleaned_data

    def oversight(self) -> Oversight:
        if not self.is_valid():
            raise forms.ValidationError(self.errors.as_data())
        chosen = self.cleaned_data
        return Oversight(Month(chosen["since"]), Month(chosen["until"]), chosen["partner"])
