from typing import Any

from django import forms

from agreements.contract.procedures import BLOCK_CHOICES, Block
from agreements.form_fields import DayInput
from agreements.models import Partner
from agreements.validators import validate_day
from cxr_site.desk.forms import OptionalReasonForm, ReasonForm
from cxr_site.files.limits import MAX_NOTE_CHARACTERS
from cxr_site.tenancy.members import member_users
from reconcile.formats.listings.mapping import ListingMapping
from reconcile.models import Finding, ReviewEntry

BLANK = [("", "---------")]


class SeveralFilesInput(forms.FileInput):
    allow_multiple_selected = True


class SeveralFilesField(forms.FileField):
    """Cleans to a list of each file's name and bytes."""

    widget = SeveralFilesInput

    def clean(self, data: Any, initial: Any = None) -> list[tuple[str, bytes]]:
        clean_one = super().clean
        return [(file.name, file.read()) for file in map(clean_one, data or [None])]


def day_field(**options: Any) -> forms.DateField:
    return forms.DateField(widget=DayInput, validators=[validate_day], **options)


def block_field(**options: Any) -> forms.TypedChoiceField:
    choices = BLANK + BLOCK_CHOICES
    return forms.TypedChoiceField(choices=choices, coerce=Block, empty_value=None, **options)


class PacksForm(forms.Form):
    uploads = SeveralFilesField(label="Files", help_text="Packs as text, or ZIP files of them.")


class CycleForm(forms.Form):
    partner = forms.ModelChoiceField(Partner.objects.all())
    start = day_field()
    end = day_field()
    as_at = day_field(label="AS AT", required=False, help_text="Empty: by the partner's offset.")


class AsAtForm(ReasonForm):
    field_order = ["as_at"]
    as_at = day_field(label="AS AT")


class DeclarationForm(OptionalReasonForm):
    field_order = ["block"]
    block = block_field(label="Listing")


class NoteForm(forms.Form):
    text = forms.CharField(widget=forms.Textarea({"rows": 4}), max_length=MAX_NOTE_CHARACTERS)
    author = forms.CharField(required=False)
    day = day_field(label="Date", required=False, help_text="A note after AS AT has no effect.")


class CycleFilesForm(forms.Form):
    uploads = SeveralFilesField(
        label="Files", help_text="Spreadsheets, CSV, Word, E2B XML, or ZIPs or e-mails."
    )
    block = block_field(label="Listing", required=False, help_text="Empty: by its headings.")


class FilesForm(CycleFilesForm):
    partner = forms.ModelChoiceField(
        Partner.objects.all(), required=False, help_text="Empty: the files have a partner column."
    )
    all_partners = forms.NullBooleanField(
        required=False, help_text="Yes: a partner that they do not name had no rows."
    )


class PlacingForm(forms.Form):
    partner = forms.ModelChoiceField(
        Partner.objects.all(), required=False, help_text="Empty: none of our partners."
    )


class ReplacementForm(ReasonForm):
    field_order = ["file"]
    file = forms.FileField()


class MappingForm(forms.Form):
    partner = forms.ModelChoiceField(
        Partner.objects.all(), required=False, help_text="Empty: exports that cover many partners."
    )
    block = block_field(label="Listing")
    mapping = forms.JSONField(
        required=False,
        help_text='Such as {"columns": {"case": "Our ref"}, "dates": "dmy", '
        '"values": {"seriousness": {"Grave": "SERIOUS"}}}',
    )

    def clean_mapping(self) -> ListingMapping:
        try:
            return ListingMapping.from_json(self.cleaned_data["mapping"] or {})
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None


class DecisionForm(ReasonForm):
    field_order = ["choice"]
    choice = forms.TypedChoiceField(coerce=int, widget=forms.RadioSelect)

    def fit_to(self, entry: ReviewEntry) -> None:
        field: Any = self.fields["choice"]
        note = entry.run.notes.filter(key=entry.key).first()
        field.help_text = entry.reason + (
            f" {note.date}, {note.author}: {note.text}" if note else ""
        )
        field.choices = [
            (place, f"{choice['label']} (verdict: {choice['verdict'] or 'not worked out'})")
            for place, choice in enumerate(entry.choices)
        ]


class FindingForm(forms.ModelForm[Finding]):
    owner = forms.ModelChoiceField(member_users(), required=False)
    reason = forms.CharField(required=False, help_text="Needed to close or reopen a finding.")

    class Meta:
        model = Finding
        fields = ["status", "owner", "cause", "corrective_action", "excused"]


class CommentForm(forms.Form):
    text = forms.CharField(widget=forms.Textarea({"rows": 4}))
