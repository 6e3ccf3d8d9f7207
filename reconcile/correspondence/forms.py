"""The desk's forms, and those that a partner fills in."""

from typing import Any
from urllib.parse import urlsplit

from django import forms

from agreements.contract.procedures import Block
from agreements.form_fields import DayInput
from cxr_site.desk.forms import Guarded, Once, ReasonForm
from cxr_site.links import absolute_url
from reconcile.correspondence import links
from reconcile.correspondence.files import MOST_MEGABYTES
from reconcile.correspondence.models import LetterKind, PartnerReply


class FileField(forms.FileField):
    """Cleans to the file's bytes and its name."""

    def clean(self, data: Any, initial: Any = None) -> tuple[bytes, str] | None:
        upload = super().clean(data, initial)
        return (upload.read(), upload.name) if upload else None


def _lines(**options: Any) -> forms.CharField:
    return forms.CharField(widget=forms.Textarea({"rows": 2}), required=False, **options)


class ContactForm(Guarded, forms.Form):
    name = forms.CharField(required=False, max_length=200)
    role = forms.CharField(required=False, max_length=200)
    email = forms.EmailField(label="E-mail address")
    copied = forms.BooleanField(required=False, label="Only in copy")


class ResponseTimeForm(Guarded, forms.Form):
    days = forms.IntegerField(min_value=1, max_value=365, label="Days to answer a request")
    business = forms.BooleanField(
        required=False, label="Business days", help_text="By the agreement's holiday calendar."
    )


class TemplateForm(Guarded, forms.Form):
    subject = forms.CharField(max_length=200)
    body = forms.CharField(widget=forms.Textarea({"rows": 14}))


class DraftForm(forms.Form):
    kind = forms.ChoiceField(label="Message", choices=LetterKind.choices)
    with_link = forms.BooleanField(required=False, label="With a link for the partner to answer")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        is_local = urlsplit(absolute_url("/")).hostname in ("127.0.0.1", "::1", "localhost")
        self.fields["with_link"].initial = not is_local
        if is_local:
            cause = "It would open only on this computer, until the operator sets CXR_URL."
            self.fields["with_link"].help_text = cause


class DraftForAllForm(DraftForm):
    month = forms.ChoiceField(label="For cycles that end in")
    field_order = ["kind", "month"]


class SentForm(forms.Form):
    on = forms.DateField(label="Sent on", widget=DayInput)


class CloseForm(ReasonForm):
    never_sent = forms.BooleanField(required=False, label="It was marked as sent by mistake")


class LinkForm(Once, forms.Form):
    days = forms.IntegerField(
        label="Days for which it works",
        initial=links.USUAL_DAYS,
        min_value=1,
        max_value=links.MOST_DAYS,
    )


class EvidenceForm(forms.Form):
    file = FileField(
        help_text=f"An e-mail, a PDF or a gateway's receipt, of up to {MOST_MEGABYTES} MB. It goes "
        "whole into the signed record, which every member can download: leave out patient data."
    )
    description = _lines(max_length=2000)


class RecordReplyForm(forms.Form):
    kind = forms.ChoiceField(
        label="What came",
        widget=forms.RadioSelect,
        initial=PartnerReply.Kind.RESPONSES,
        choices=[
            (PartnerReply.Kind.RESPONSES, "The discrepancy sheet, with their responses"),
            (PartnerReply.Kind.NO_CASES, "A statement that there were no cases"),
            (PartnerReply.Kind.CONFIRMATION, "Their confirmation of the reconciliation"),
        ],
    )
    file = FileField(required=False, help_text="The sheet, or the message that says so.")
    blocks = forms.MultipleChoiceField(
        label="For a statement of no cases",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        choices=[
            (Block.PARTNER_SENT, "They sent us none"),
            (Block.PARTNER_RECEIVED, "They received none from us"),
        ],
    )
    name = forms.CharField(
        label="From", required=False, max_length=200, help_text="A confirmation needs a name."
    )
    role = forms.CharField(
        label="Their role", required=False, max_length=200, help_text="A confirmation needs it too."
    )
    on = forms.DateField(label="Received on", widget=DayInput)


class ReviewForm(forms.Form):
    status = forms.ChoiceField(choices=PartnerReply.Status.choices, widget=forms.HiddenInput)
    reason = _lines(help_text="Needed to set it aside, or to take back an acceptance.")
    delete_file = forms.BooleanField(required=False, label="Delete its file if I set it aside")


class FromPartner(forms.Form):
    name = forms.CharField(label="Your name", max_length=200)
    role = forms.CharField(label="Your role", max_length=200)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.order_fields(sorted(self.fields, key=lambda name: name in ("name", "role")))


class PartnerListingForm(FromPartner):
    file = FileField(
        label="Listing", help_text=f"One file or a ZIP of several, of up to {MOST_MEGABYTES} MB."
    )


class PartnerNoCasesForm(FromPartner):
    blocks = forms.MultipleChoiceField(
        label="In this period, my company",
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Tick one or both."},
        choices=[
            (Block.PARTNER_SENT, "sent you no cases"),
            (Block.PARTNER_RECEIVED, "received no cases from you"),
        ],
    )


class PartnerSheetForm(FromPartner):
    file = FileField(label="Discrepancy sheet", help_text="With your responses filled in.")


class PartnerConfirmationForm(FromPartner):
    seen = forms.CharField(widget=forms.HiddenInput)
    text = _lines(label="Remarks", max_length=2000)
