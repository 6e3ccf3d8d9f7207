from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any

from django import forms
from django.http import QueryDict
from django.utils.dateformat import format as format_date

from agreements.form_fields import DayInput
from agreements.models import Partner
from cxr_site.desk.forms import FilesField, Guarded, ReasonForm
from cxr_site.desk.wording import day
from cxr_site.tenancy.scope import current_tenant
from reconcile.services.intake.offers import Ask

MONTHS_OFFERED = 36
MOST_RADIO_BUTTONS = 4
MOST_EMPTY_DAYS = timedelta(days=366)
MOST_DAYS_AHEAD = timedelta(days=92)
AS_THE_FILES_SAY = "As the files say"


class PartnerField(forms.ModelChoiceField[Partner]):
    def label_from_instance(self, obj: Partner) -> str:
        return f"{obj.code}, {obj.name}" if obj.name else obj.code


def _months() -> list[tuple[str, str]]:
    """This month and those before it, each by its last day."""
    last = (current_tenant().today().replace(day=1) + timedelta(32)).replace(day=1)
    months = []
    for _ in range(MONTHS_OFFERED):
        last = last.replace(day=1) - timedelta(1)
        months.append((last.isoformat(), format_date(last, "F Y")))
    return months


class FilesForm(forms.Form):
    # An empty file is refused later, with its name and what to do about it.
    files = FilesField(  # type: ignore[assignment]  # a form moves its fields off the class
        allow_empty_file=True, error_messages={"required": "Choose some files."}
    )


class CycleChoiceForm(forms.Form):
    partner = PartnerField(Partner.objects.all(), required=False, empty_label=AS_THE_FILES_SAY)
    month = forms.TypedChoiceField(
        choices=lambda: [("", AS_THE_FILES_SAY), *_months()],
        coerce=date.fromisoformat,
        required=False,
        empty_value=None,
    )

    @classmethod
    def showing(cls, partner: Partner | None, day: date | None) -> "CycleChoiceForm":
        month = next((last for last, _ in _months() if day and last[:7] == f"{day:%Y-%m}"), "")
        return cls(initial={"partner": partner, "month": month})


class UploadForm(CycleChoiceForm, FilesForm):
    pass


class ReplacementForm(ReasonForm):
    file = forms.FileField(label="The corrected file", allow_empty_file=True)

    field_order = ["file"]


class CoverForm(Guarded, forms.Form):
    """`rows_from` is the date of the file's first row."""

    covers_from = forms.DateField(label="From", widget=DayInput)
    covers_to = forms.DateField(label="To", widget=DayInput)
    all_partners = forms.BooleanField(
        label="This export covers all partners for these dates", required=False
    )

    def __init__(self, *args: Any, is_shared: bool, rows_from: date | None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._rows_from = rows_from or current_tenant().today()
        if not is_shared:
            del self.fields["all_partners"]

    def clean(self) -> dict[str, Any]:
        first, last = (self.cleaned_data.get(name) for name in ("covers_from", "covers_to"))
        if first and first < self._rows_from - MOST_EMPTY_DAYS:
            cause = f"That is more than a year before {day(self._rows_from)}, where the rows start."
            self.add_error("covers_from", cause)
        if last and last > current_tenant().today() + MOST_DAYS_AHEAD:
            self.add_error("covers_to", "No export can cover days that have not come.")
        return self.cleaned_data


class AnswersForm(forms.Form):
    """No choice is made beforehand, so that none is given unread."""

    def __init__(self, asked: Sequence[Ask], data: QueryDict | None = None) -> None:
        super().__init__(data)
        for ask in asked:
            is_long = len(ask.choices) > MOST_RADIO_BUTTONS
            self.fields[ask.key] = forms.ChoiceField(
                label=ask.text,
                help_text=ask.hint,
                choices=[("", "Choose one"), *ask.choices] if is_long else ask.choices,
                widget=forms.Select if is_long else forms.RadioSelect,
                required=False,
            )
