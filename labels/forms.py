"""The forms of the label pages, which the admin shares."""

import re
from collections.abc import Callable
from pathlib import PurePath
from typing import Any

from django import forms

from agreements.models import Partner, Product
from cxr_site.accounts.models import User
from cxr_site.desk.forms import FilesField, Guarded, ReasonForm
from cxr_site.tenancy.members import member_users
from cxr_site.tenancy.scope import current_tenant
from labels.models import (
    DEVIATION_LOG,
    FILE_ROLES,
    LabelConvention,
    LabelDocument,
    LabelDraft,
    LabelFlag,
    LabelRole,
    Medicine,
    Ruling,
    Uptake,
)
from labels.services import intake, review

_RULINGS = {
    Ruling.ERROR: ("Error", "The label must be corrected. It stays open until a version mends it."),
    Ruling.DELIBERATE: ("Deliberate", "It differs on purpose."),
    Ruling.NOT_A_DIFFERENCE: ("Not a difference", "Both say the same."),
}
_RULINGS_ON_A_GAP = {
    Ruling.ERROR: ("Error", "I read it, and the label must be corrected."),
    Ruling.DELIBERATE: ("Deliberate", "It need not be compared."),
    Ruling.NOT_A_DIFFERENCE: ("Not a difference", "I read it, and nothing differs."),
}


def _day_input() -> forms.DateInput:
    return forms.DateInput({"type": "date"}, "%Y-%m-%d")


def _reason(help_text: str = "It goes into the audit trail.") -> forms.CharField:
    """One line, so that Enter sends the form."""
    return forms.CharField(widget=forms.TextInput({"autocomplete": "off"}), help_text=help_text)


class ProductField(forms.ModelChoiceField[Product]):
    def label_from_instance(self, obj: Product) -> str:
        return f"{obj.name} ({obj.code})" if obj.name else obj.code


class UploadForm(forms.Form):
    product = ProductField(Product.objects.filter(other_company=False), required=False)
    name = forms.CharField(label="Or a new product's name", required=False, max_length=60)
    files = FilesField()  # type: ignore[assignment]

    def clean(self) -> None:
        if bool(self.cleaned_data.get("product")) == bool(self.cleaned_data.get("name")):
            self.add_error("name", "Choose a product, or else name a new one.")


class FileFactsForm(forms.Form):
    """What a file is."""

    role = forms.ChoiceField(choices=FILE_ROLES)
    language = forms.CharField(max_length=2, required=False, initial="en", help_text="Such as de.")
    country = forms.CharField(max_length=60, required=False)
    local_name = forms.CharField(
        label="Short name",
        max_length=40,
        required=False,
        help_text="Of a local label, if not its country.",
    )
    partner = forms.ModelChoiceField(
        Partner.objects.all(), required=False, label="Held by", empty_label="Ourselves"
    )
    dated = forms.DateField(label="In force from", required=False, widget=_day_input())

    def clean_language(self) -> str:
        return str(self.cleaned_data["language"]).lower()


class OneFileForm(FileFactsForm):
    product = ProductField(Product.objects.all())
    file = forms.FileField()
    field_order = ["product", "file"]


class DraftForm(FileFactsForm):
    def __init__(
        self,
        draft: LabelDraft,
        known: dict[str, LabelDocument],
        data: Any,
        meant: LabelDocument | None = None,
    ) -> None:
        """`meant` is the document from whose page the file was uploaded."""
        self.draft, self.why = draft, draft.why
        self._local_labels = [each for each in known.values() if each.local_name]
        named = re.fullmatch(r"local-(.+)", PurePath(draft.name.lower()).stem)
        role, local_name = draft.role, named[1] if named else ""
        # Nothing in a local label's text need tell it from an SmPC, or from another country's.
        if meant and meant.local_name and role not in (LabelRole.CCDS, DEVIATION_LOG):
            role, local_name, self.why = meant.role, meant.local_name, f"was uploaded for {meant}"
        elif role == LabelRole.LOCAL and not named:
            said = f"{draft.name} {draft.opening[:100]}"
            local_name = self._only(
                lambda country: re.search(rf"\b{re.escape(country)}n?\b", said, re.I)
            )
        initial: dict[str, Any] = {"role": role, "language": draft.language}
        initial |= {"dated": current_tenant().today(), "local_name": local_name}
        self.document = known.get(intake.stem_of(role, draft.language, local_name))
        if self.document:
            initial |= {"country": self.document.country, "partner": self.document.partner_id}
            if self._of_the_country(self.document.country) == local_name:
                initial["local_name"] = ""  # or it would outweigh a corrected country
        super().__init__(data, prefix=f"f{draft.pk}", initial=initial)
        self.fields["local_name"].widget.attrs["list"] = "local-names"
        self.fields["country"].widget.attrs["list"] = "countries"
        self.fields["role"] = forms.ChoiceField(choices=[*FILE_ROLES, ("-", "Leave this file out")])

    def _only(self, fits: Callable[[str], object]) -> str:
        """The short name of the one local label whose country fits."""
        found = [each for each in self._local_labels if each.country and fits(each.country)]
        return found[0].local_name if len(found) == 1 else ""

    def _of_the_country(self, country: str) -> str:
        return self._only(lambda each: each.casefold() == country.casefold())

    def upload(self) -> intake.Upload | None:
        facts = self.cleaned_data
        if facts["role"] == "-":
            return None
        facts["local_name"] = facts["local_name"] or self._of_the_country(facts["country"])
        return intake.Upload(intake.data_of(self.draft), self.draft.name, **facts)


class RedateForm(ReasonForm):
    dated = forms.DateField(label="In force from", widget=_day_input())
    field_order = ["dated"]


class _WithAnOwner(forms.Form):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["owner"] = forms.ModelChoiceField(
            member_users(), required=False, empty_label="Nobody yet", label="Who mends an error"
        )


class DecisionForm(_WithAnOwner):
    replaces = forms.IntegerField(required=False, widget=forms.HiddenInput)
    ruling = forms.ChoiceField(choices=Ruling.choices)
    reason = _reason()
    log = forms.BooleanField(
        required=False, label="Write a line in the deviation log, approved today"
    )
    also = forms.CharField(required=False)  # the ids of the like flags that the page showed

    @staticmethod
    def options(flag: LabelFlag) -> list[tuple[str, str, str]]:
        words = _RULINGS_ON_A_GAP if flag.is_gap else _RULINGS
        return [(ruling.value, *words[ruling]) for ruling in Ruling]


class BulkDecisionForm(_WithAnOwner):
    selected = forms.ModelMultipleChoiceField(
        LabelFlag.objects.all(), error_messages={"required": "Tick the flags to decide."}
    )
    ruling = forms.ChoiceField(label="Decision", choices=[("", "Choose"), *Ruling.choices])
    reason = _reason("")


class FollowUpForm(Guarded, forms.Form):
    owner = forms.ModelChoiceField(User.objects.none(), required=False, empty_label="Nobody")
    status = forms.ChoiceField(choices=LabelFlag.Status.choices[:2])
    due = forms.DateField(widget=_day_input())

    def __init__(self, flag: LabelFlag, data: Any = None) -> None:
        initial = {"owner": flag.owner_id, "status": flag.status, "due": flag.due}
        super().__init__(data, initial=initial, auto_id="work_%s")
        self.fields["owner"].queryset = member_users()  # type: ignore[attr-defined]


class NewFlagForm(forms.Form):
    check = forms.IntegerField(widget=forms.HiddenInput)
    source = forms.IntegerField(required=False)
    target = forms.IntegerField(required=False)
    type = forms.ChoiceField(choices=[(each.value, each.label) for each in review.ADDABLE])
    reason = forms.CharField(label="What is wrong")


class UptakeForm(Guarded, forms.Form):
    finding = forms.ChoiceField(
        label="In this label, the change is",
        widget=forms.RadioSelect,
        choices=[(each.value, each.label) for each in review.FINDINGS],
    )
    reason = _reason()
    everywhere = forms.BooleanField(
        required=False, label="The same for every label where this change is to confirm"
    )

    def __init__(self, uptake: Uptake, data: Any = None) -> None:
        self._uptake = uptake
        super().__init__(data)
        if uptake.finding:
            choices = self.fields["finding"].choices  # type: ignore[attr-defined]
            self.fields["finding"].choices = [*choices, ("-", "As the check says")]  # type: ignore[attr-defined]

    def showing(self) -> Any:
        return self._uptake.finding, self._uptake.wording


class MedicineForm(Guarded, forms.ModelForm[Medicine]):
    class Meta:
        model = Medicine
        fields = ["days_to_follow"]


class DocumentForm(Guarded, forms.ModelForm[LabelDocument]):
    class Meta:
        model = LabelDocument
        fields = ["country", "partner", "days_to_follow"]


class ConventionForm(Guarded, forms.ModelForm[LabelConvention]):
    class Meta:
        model = LabelConvention
        fields = ["name", "source", "target", "role"]


class DeviationForm(forms.Form):
    document = forms.ChoiceField()
    section = forms.CharField(required=False)
    description = forms.CharField(
        widget=forms.Textarea({"rows": 3}), help_text="Name the very difference, with its figures."
    )
    reference = forms.CharField(label="Id", required=False, help_text="By default, the next one.")
    approved = forms.CharField(required=False, help_text="A date. By default, today.")

    def __init__(self, medicine: Medicine, data: Any = None) -> None:
        super().__init__(data)
        names = medicine.documents.exclude(role=LabelRole.CCDS).values_list("name", "name")
        self.fields["document"] = forms.ChoiceField(choices=list(names))
