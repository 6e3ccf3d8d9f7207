from typing import Any

from django import forms

from cxr_site.accounts.models import User
from cxr_site.signoff.authentication import has_second_factor


def _text(*, required: bool, help_text: str) -> forms.CharField:
    widget = forms.Textarea(attrs={"rows": 3})
    return forms.CharField(required=required, widget=widget, help_text=help_text)


class SubmitForm(forms.Form):
    run_id = forms.IntegerField(widget=forms.HiddenInput)
    comment = _text(required=False, help_text="For the approver. It goes into the signed record.")


class SignForm(forms.Form):
    comment = _text(required=False, help_text="It goes into the signed record.")
    password = forms.CharField(
        strip=False, widget=forms.PasswordInput(attrs={"autocomplete": "current-password"})
    )
    code = forms.CharField(
        help_text="From your authenticator app, or a recovery code.",
        widget=forms.TextInput(attrs={"autocomplete": "one-time-code", "inputmode": "numeric"}),
    )

    def __init__(self, user: User, *args: Any) -> None:
        super().__init__(*args)
        if not has_second_factor(user):
            del self.fields["code"]


class ReasonForm(forms.Form):
    reason = _text(required=True, help_text="It goes into the audit trail.")
