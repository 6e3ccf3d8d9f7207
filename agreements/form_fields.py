"""Form fields for lists of names, windows and amendments."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from agreements.contract.pack_amendments import parse_amendment
from agreements.contract.terms import MAX_WINDOW_DAYS, MONTHS_IN, Window
from agreements.models import stored_window
from agreements.services.versions import fields_from_amendment

DAY_KINDS = [
    ("calendar", "calendar days"),
    ("business", "business days"),
    *((period, f"days into the following {period}") for period in MONTHS_IN),
]


class DayInput(forms.DateInput):
    input_type = "date"

    def __init__(self, attrs: dict[str, Any] | None = None) -> None:
        super().__init__(attrs, format="%Y-%m-%d")


class CodesField(forms.CharField):
    """A list, typed with commas between its entries, or semicolons if an entry has a comma."""

    widget = forms.TextInput({"size": 60})

    def prepare_value(self, value: Any) -> Any:
        if not isinstance(value, list):
            return value
        return f"{'; '.join(value)};" if "," in "".join(value) else ", ".join(value)

    def to_python(self, value: Any) -> Any:
        text = super().to_python(value) or ""
        return _entries(text.split(";" if ";" in text else ","))


class CountriesField(CodesField):
    def to_python(self, value: Any) -> Any:
        return [code.upper() for code in super().to_python(value)]


class LinesField(forms.CharField):
    widget = forms.Textarea({"rows": 4, "cols": 80})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def to_python(self, value: Any) -> Any:
        return _entries((super().to_python(value) or "").splitlines())


class AmendmentsField(LinesField):
    """One amendment a line, as a pack prints it. Cleans to what `record_version` takes."""

    def clean(self, value: Any) -> list[dict[str, Any]]:
        amendments, causes = [], []
        for number, line in enumerate(super().clean(value), start=1):
            try:
                amendments.append(fields_from_amendment(parse_amendment(line)))
            except ValueError as error:
                causes.append(f"Amendment {number}: {error}")
        if causes:
            raise ValidationError(causes)
        return amendments


class WindowWidget(forms.MultiWidget):
    def __init__(self) -> None:
        count = {"min": 0, "max": MAX_WINDOW_DAYS}
        cap = {"aria-label": "cap in calendar days", "placeholder": "cap", "required": False}
        super().__init__(
            {
                "days": forms.NumberInput({"aria-label": "number of days", **count}),
                "kind": forms.Select({"aria-label": "kind of day"}, DAY_KINDS),
                "cap": forms.NumberInput(cap | count),
            }
        )

    def decompress(self, value: Any) -> list[Any]:
        if not value:
            return [None, "calendar", None]
        kind = value.get("following") or ("business" if value["business"] else "calendar")
        return [value["days"], kind, value["cap"]]


class WindowField(forms.MultiValueField):
    widget = WindowWidget

    def __init__(self, **options: Any) -> None:
        parts = [
            forms.IntegerField(required=False),
            forms.ChoiceField(choices=DAY_KINDS, required=False),
            forms.IntegerField(required=False),
        ]
        super().__init__(parts, require_all_fields=False, **options)

    def compress(self, data_list: list[Any]) -> dict[str, Any] | None:
        days, kind, cap = data_list or (None, "", None)
        if days is not None:
            return stored_window(Window(days, kind == "business", cap, kind * (kind in MONTHS_IN)))
        if self.required or cap is not None:
            raise ValidationError("Give the number of days.", code="required")
        return None


def _entries(parts: list[str]) -> list[str]:
    return [part.strip() for part in parts if part.strip()]
