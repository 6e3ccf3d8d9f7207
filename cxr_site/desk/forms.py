"""What the desk's forms have in common."""

import secrets
from typing import Any

from django import forms
from django.core.cache import cache
from django.core.exceptions import ValidationError

from cxr_site.text import digest

STALE = (
    "Somebody changed this after you opened it, so nothing was saved. "
    "Copy what you typed, then open the page again to see their change."
)
REPEATED = "This form had been sent already, so nothing was done again."
_REMEMBERED_SECONDS = 7 * 24 * 3600


class ReasonForm(forms.Form):
    reason = forms.CharField(
        widget=forms.Textarea({"rows": 2}), help_text="It goes into the audit trail."
    )


class OptionalReasonForm(forms.Form):
    reason = forms.CharField(required=False, max_length=2000, help_text="For the audit trail.")


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = FilesInput

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        clean_one = super().clean
        return [clean_one(file, initial) for file in data or [None]]


def fingerprint(state: Any) -> str:
    return digest(repr(state))[:20]


class _Shown(forms.CharField):
    widget = forms.HiddenInput

    def has_changed(self, initial: Any, data: Any) -> bool:
        return False


class Guarded(forms.BaseForm):
    """A mixin for a form that edits. It refuses to overwrite a change made since it was shown.

    Build the form with the record's values as `initial` on a POST too, or override `showing`.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._current = fingerprint(self.showing())
        self.fields["shown"] = _Shown(required=False, initial=self._current)

    def showing(self) -> Any:
        """What is being edited, as it is stored now. Its `repr` must change whenever it does."""
        return sorted(self.initial.items())

    def clean_shown(self) -> None:
        if self.cleaned_data["shown"] not in ("", self._current):
            self.add_error(None, STALE)

    def full_clean(self) -> None:
        super().full_clean()
        getattr(self, "cleaned_data", {}).pop("shown", None)


def is_first_use(token: str) -> bool:
    return not token or cache.add(f"once:{digest(token)}", True, _REMEMBERED_SECONDS)


class _FreshToken(forms.HiddenInput):
    def format_value(self, value: Any) -> str:
        return secrets.token_hex(16)


class Once(forms.BaseForm):
    """A mixin for a form whose answer cannot be a redirect. A reload does not repeat it."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["once"] = forms.CharField(required=False, widget=_FreshToken)

    def clean(self) -> dict[str, Any] | None:
        if not is_first_use(self.cleaned_data.pop("once", "")):
            raise ValidationError(REPEATED)
        return super().clean()
