from collections.abc import Sequence
from typing import Any

from django import forms
from django.http import QueryDict

from agreements.form_fields import DayInput
from cxr_site.desk.forms import Guarded, ReasonForm
from cxr_site.desk.wording import count, period
from reconcile.models import Cycle


class AsAtForm(Guarded, ReasonForm):
    as_at = forms.DateField(label="AS AT", widget=DayInput)

    field_order = ["as_at"]


class RemovalForm(ReasonForm):
    and_earlier = forms.BooleanField(required=False)

    def __init__(self, data: QueryDict | None, earlier: Sequence[Cycle]) -> None:
        super().__init__(data)
        if earlier:
            days = period(earlier[-1].start, earlier[0].end)
            label = f"Also remove the {count(len(earlier), 'empty cycle')} before it ({days})"
            self.fields["and_earlier"].label = label
        else:
            del self.fields["and_earlier"]


class NilMonthsForm(ReasonForm):
    cycles = forms.ModelMultipleChoiceField(
        Cycle.objects.all(), error_messages={"required": "Tick the cycles that had no cases."}
    )


class OpenCycleForm(forms.Form):
    start = forms.DateField(label="First day", widget=DayInput)
    end = forms.DateField(label="Last day", widget=DayInput)
    as_at = forms.DateField(
        label="AS AT", widget=DayInput, required=False, help_text="Empty: as the partner is set up."
    )


class NoteForm(forms.Form):
    text = forms.CharField(
        label="Note",
        widget=forms.Textarea({"rows": 3}),
        help_text="Say what happened, and name the case or row.",
    )
    author = forms.CharField(required=False, help_text="A desk or a role. Empty: safety desk.")
    day = forms.DateField(
        label="Date",
        widget=DayInput,
        required=False,
        help_text="Empty: today, or AS AT if that has passed.",
    )


class CrossReferenceForm(forms.Form):
    one = forms.CharField(label="One number", required=False)
    other = forms.CharField(label="The other", required=False)
    file = forms.FileField(label="Or a file of two columns", required=False)

    def clean(self) -> dict[str, Any]:
        typed = self.cleaned_data
        if bool(typed.get("one")) != bool(typed.get("other")) or not any(typed.values()):
            raise forms.ValidationError("Give both numbers, or a file.")
        return typed
