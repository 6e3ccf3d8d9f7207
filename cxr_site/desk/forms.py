"""What the desk's forms have in common."""

from django import forms


class ReasonForm(forms.Form):
    reason = forms.CharField(
        widget=forms.Textarea({"rows": 2}), help_text="It goes into the audit trail."
    )
