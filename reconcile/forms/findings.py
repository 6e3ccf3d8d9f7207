from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import QueryDict

from cxr_site.accounts.models import User
from cxr_site.tenancy.models import Membership
from cxr_site.tenancy.roles import Role
from reconcile.engine.results import Kind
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
    excused = forms.BooleanField(
        label="Close as excused",
        required=False,
        help_text="It stays in the on-time rate, and is left out of the adjusted rate beside it.",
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
        if changes.get("excused"):
            changes["status"] = Finding.Status.CLOSED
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
        if finding.kind != Kind.LATE:
            del self.fields["excused"]
        self._shown = [name for name in WORK_FIELDS if name in self.fields]
        for name in self._shown:
            self.fields[name].show_hidden_initial = True

    def clean(self) -> dict[str, Any]:
        """Refuses once if a colleague has changed the status, or a field that is changed here."""
        data: Any = self.data
        self.data = shown = data.copy()
        mine, overtaken = self.changed_data, []
        for name in self._shown:
            field, key, now = self.fields[name], self[name].html_initial_name, self.initial[name]
            if key in data and field.has_changed(now, data[key]):
                shown[key] = str(now)
                if name not in mine:
                    shown[name] = str(now)
                if name in mine or (name == "status" and mine):
                    words = dict(getattr(field, "choices", ())).get(now, now) or "none"
                    overtaken.append(f"{str(self[name].label).lower()}: {words}")
        if overtaken:
            raise forms.ValidationError(
                f"Someone changed this finding while you had it open ({'; '.join(overtaken)}). "
                "Nothing was saved. Save again if you still want your change."
            )
        return self.cleaned_data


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
        return self.changed_data == ["reason", "selected"]


class CommentForm(forms.Form):
    text = forms.CharField(
        label="Add a comment", widget=forms.Textarea({"rows": 2}), required=False
    )
