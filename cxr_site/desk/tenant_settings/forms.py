"""None is saved: its `cleaned_data` goes to a service."""

from typing import Any
from zoneinfo import available_timezones

from django import forms

from cxr_site.desk.forms import Guarded, Once, OptionalReasonForm
from cxr_site.tenancy.models import Tenant
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.tenants import SETTINGS

READERS = {
    Tenant.Reader.LOCAL: "Local model: runs on this server, and sends nothing anywhere",
    Tenant.Reader.VOCABULARY: "Vocabulary: knows plain wordings only, so more goes to review",
    Tenant.Reader.NONE: "None: a person reads every note that could matter",
    Tenant.Reader.HOSTED: "Hosted model: notes are sent to its provider",
}
ROLES = {
    Role.VIEWER: "Reads and exports everything.",
    Role.ANALYST: "Also uploads, runs, reviews and works on findings.",
    Role.APPROVER: "Also signs, sends back and reopens.",
    Role.OWNER: "Also records agreements, and changes members, keys and settings.",
}
KEY_LIFETIMES = {"30": "30 days", "90": "90 days", "365": "One year", "": "Until it is revoked"}


class GeneralForm(Guarded, OptionalReasonForm):
    name = forms.CharField(label="Company name", max_length=200, help_text="As exports print it.")
    time_zone = forms.ChoiceField(help_text="Decides when a day ends, and how times are shown.")
    reader = forms.ChoiceField(
        label="What reads the notes",
        widget=forms.RadioSelect,
        help_text="Whichever you choose, a note that clears a finding always goes to a person.",
    )
    review_every_note = forms.BooleanField(
        label="Review every note",
        required=False,
        help_text="A person confirms each note, however sure the reader is.",
    )
    on_time_target = Tenant._meta.get_field("on_time_target").formfield()

    field_order = ["name", "time_zone", "reader", "review_every_note", "on_time_target"]

    def __init__(self, tenant: Tenant, data: Any = None) -> None:
        super().__init__(data, initial={name: getattr(tenant, name) for name in SETTINGS})
        fields: dict[str, Any] = self.fields
        zones = sorted({"UTC", tenant.time_zone, *available_timezones()} - {"localtime", "Factory"})
        fields["time_zone"].choices = [(zone, zone.replace("_", " ")) for zone in zones]
        # A hosted model is switched on where it is set up, with what that means spelt out.
        fields["reader"].choices = [
            (reader, words)
            for reader, words in READERS.items()
            if reader != Tenant.Reader.HOSTED or tenant.reader == reader
        ]


class InvitationForm(Once, forms.Form):
    email = forms.EmailField(label="E-mail address", max_length=254)
    role = forms.ChoiceField(choices=Role.choices, initial=Role.ANALYST)


class RoleForm(Guarded, OptionalReasonForm):
    role = forms.ChoiceField(
        choices=[(role, f"{role.label}. {words}") for role, words in ROLES.items()],
        widget=forms.RadioSelect,
    )

    field_order = ["role"]


class ApiKeyForm(Once, forms.Form):
    name = forms.CharField(max_length=100, help_text="What will use it, such as Nightly export.")
    role = forms.ChoiceField(choices=Role.choices, initial=Role.VIEWER)
    days = forms.TypedChoiceField(
        label="Valid for",
        choices=list(KEY_LIFETIMES.items()),
        coerce=int,
        empty_value=None,
        initial="365",
        required=False,
    )


class RemovalForm(OptionalReasonForm):
    keep_keys = forms.BooleanField(
        label="Keep these keys working",
        required=False,
        help_text="Only if a program needs them, and this person no longer has a copy.",
    )

    field_order = ["keep_keys"]


ReasonForm = OptionalReasonForm  # its name in the first release
