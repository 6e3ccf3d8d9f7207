from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import QueryDict

from cxr_site.accounts.models import User
from cxr_site.tenancy.models import Membership
from cxr_site.tenancy.roles import Role
from reconcile.models import Finding
from reconcile.services.findings.changes import MAX_REFERENCE_CHARACTERS, WORK_FIELDS

NOBODY = "nobody"
UNCHANGED = ("", "Unchanged")


def possible_owners() -> list[User]:
    members = Membership.objects.exclude(role=Role.VIEWER).select_related("user")
    return [member.user for member in members.order_by("user__email")]


class _WorkFields(forms.Form):
    owner = forms.ChoiceField(required=False)
    status = forms.ChoiceField(choices=Finding.Status.choices)
    cause = forms.ChoiceField(choices=[("", "Not known"), *Finding.Cause.choices], required=False)
    corrective_action = forms.CharField(
        label="Corrective-action reference", max_length=MAX_REFERENCE_CHARACTERS, required=False
    )

    def offer_owners(self, users: list[User], *first: tuple[str, str]) -> None:
        self._owners = {str(user.pk): user for user in users}
        names = [(pk, user.name or user.email) for pk, user in self._owners.items()]
        self.fields["owner"] = forms.ChoiceField(
            choices=[*first, (NOBODY, "Nobody"), *names], required=False
        )

    def changes(self) -> dict[str, Any]:
        changes = {n: self.cleaned_data[n] for n in WORK_FIELDS if n in self.changed_data}
        if "owner" in changes:
            changes["owner"] = self._owners.get(changes["owner"])
        return changes


class WorkForm(_WorkFields):
    """Only what this person changed is saved, so a colleague's change to another field stays."""

    reason = forms.CharField(
        widget=forms.Textarea({"rows": 2}), required=False, help_text="Needed to close or reopen."
    )

    def __init__(self, finding: Finding, data: QueryDict | None) -> None:
        initial = {name: getattr(finding, name) for name in WORK_FIELDS}
        super().__init__(data, initial=initial | {"owner": str(finding.owner_id or NOBODY)})
        self.offer_owners([*possible_owners(), *filter(None, [finding.owner])])
        for name in WORK_FIELDS:
            self.fields[name].show_hidden_initial = True


class BulkForm(_WorkFields):
    status = forms.ChoiceField(choices=[UNCHANGED, *Finding.Status.choices], required=False)
    cause = forms.ChoiceField(choices=[UNCHANGED, *Finding.Cause.choices], required=False)
    reason = forms.CharField(label="Comment, or the reason for closing", required=False)

    def __init__(self, allowed: QuerySet[Finding], data: QueryDict | None) -> None:
        super().__init__(data)
        self.offer_owners(possible_owners(), UNCHANGED)
        self.fields["selected"] = forms.ModelMultipleChoiceField(allowed, required=False)

    def clean(self) -> dict[str, Any]:
        if not self.cleaned_data.get("selected"):
            raise forms.ValidationError("Tick the findings to change.")
        if self.changed_data == ["selected"]:
            raise forms.ValidationError("Choose what to change, or write a comment.")
        return self.cleaned_data

    @property
    def is_a_comment(self) -> bool:
        closes = self.cleaned_data["status"] == Finding.Status.CLOSED
        return bool(self.cleaned_data["reason"]) and not closes


class CommentForm(forms.Form):
    text = forms.CharField(label="Add a comment", widget=forms.Textarea({"rows": 2}))
