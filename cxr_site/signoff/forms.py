from typing import Any

from django import forms

from cxr_site.accounts.models import User
from cxr_site.signoff.authentication import has_second_factor


def _comment(help_text: str) -> forms.CharField:
    return forms.CharField(required=False, widget=forms.Textarea({"rows": 3}), help_text=help_text)


class CommentForm(forms.Form):
    comment = _comment("For the approver. It goes into the signed record.")


class SignForm(forms.Form):
    comment = _comment("It goes into the signed record.")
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
