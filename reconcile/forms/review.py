import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import QueryDict

from cxr_site.desk.forms import Guarded
from cxr_site.desk.wording import count
from reconcile.engine import effects as engine
from reconcile.engine.effects import Effect, effect_from_json
from reconcile.services.review.confirmations import NO_LONGER_ASKED

OTHER = "other"
OUR_PRODUCT = "our-product"
SAME_CASE_AS = "same-case:"  # and the other row's identity
_OWN_EFFECTS = {
    "void": "Void this row",
    "void-case": "Void this case",
    "repoint": "Re-point this acknowledgement to the second id, a case",
    "merge": "Merge this receipt into the second id, a log row",
    "amendment": "Take this amendment out of force",
}


@dataclass(frozen=True, slots=True)
class Option:
    label: str
    effects: list[Any]
    verdict: str | None
    outcome: str
    same_case_as: str = ""

    @property
    def value(self) -> str:
        """The effects themselves, since a new run may put the choices in another order."""
        if self.same_case_as:
            return SAME_CASE_AS + self.same_case_as
        return json.dumps(self.effects, sort_keys=True)


class DecisionForm(forms.Form):
    choice = forms.CharField(error_messages={"required": "Choose one."})
    reason = forms.CharField(help_text="What you checked. It goes into the audit trail.")
    replaces = forms.IntegerField(required=False)  # the decision that the page showed
    run = forms.IntegerField(required=False)  # and the run whose row ids it used
    effect = forms.ChoiceField(choices=list(_OWN_EFFECTS.items()), required=False)
    first = forms.CharField(label="Id", required=False)
    second = forms.CharField(label="Second id", required=False)
    version = forms.CharField(required=False)

    def __init__(
        self,
        options: list[Option],
        is_a_note: bool,
        data: QueryDict | None,
        products: Sequence[str] = (),
    ) -> None:
        super().__init__(data)
        self.options, self.is_a_note, self.products = options, is_a_note, products
        choices = [("", "Choose one"), *((code, code) for code in products)]
        self.fields["product"] = forms.ChoiceField(choices=choices, required=False)
        self.effects: list[Effect] = []
        self.same_case_as = ""

    def clean(self) -> dict[str, Any]:
        typed = self.cleaned_data
        if typed.get("choice") == OTHER:
            self.effects = [self._own_effect()]
        elif typed.get("choice") == OUR_PRODUCT:
            if not typed.get("product"):
                raise forms.ValidationError("Choose the product.")
        elif typed.get("choice", "").startswith(SAME_CASE_AS):
            self.same_case_as = typed["choice"].removeprefix(SAME_CASE_AS)
        elif "choice" in typed:
            try:
                self.effects = [effect_from_json(each) for each in json.loads(typed["choice"])]
            except (ValueError, TypeError, RecursionError):
                raise forms.ValidationError("Choose one of the readings below.") from None
        return typed

    def _own_effect(self) -> Effect:
        kind, first, second, version = (
            self.cleaned_data.get(name, "") for name in ("effect", "first", "second", "version")
        )
        if not (kind and first):
            raise forms.ValidationError("Choose the effect, and give the id that it applies to.")
        if kind in ("repoint", "merge") and not second:
            raise forms.ValidationError("This effect needs a second id.")
        effects: dict[str, Effect] = {
            "void": engine.Void((first.upper(),)),
            "void-case": engine.VoidCase(first, version.upper()),
            "repoint": engine.Repoint(first.upper(), second),
            "merge": engine.Merge(first.upper(), second.upper(), version.upper()),
            "amendment": engine.AmendmentOut(first.upper()),
        }
        return effects[kind]


class TogetherForm(Guarded, forms.Form):
    """Ticked entries, or all that the page counted: none that has come since."""

    selected = forms.TypedMultipleChoiceField(coerce=int, required=False)
    every = forms.BooleanField(required=False)
    choice = forms.TypedChoiceField(label="Decision", coerce=int, widget=forms.RadioSelect)
    reason = forms.CharField(help_text="What you checked. Each decision keeps it.")

    def __init__(self, keys: dict[int, str], labels: Sequence[str], data: QueryDict | None) -> None:
        self._keys = keys
        super().__init__(data, initial={"choice": 0} if len(labels) == 1 else None)
        fields: dict[str, Any] = self.fields
        fields["selected"].choices = list(keys.items())
        fields["selected"].error_messages["invalid_choice"] = "One of these is no longer asked."
        fields["choice"].choices = list(enumerate(labels))
        fields["every"].label = f"All {count(len(keys), 'item')}, ticked or not"

    def showing(self) -> Any:
        return sorted(self._keys.values())

    def clean(self) -> dict[str, Any]:
        typed = self.cleaned_data
        chosen = self._keys if typed.get("every") else typed.get("selected", ())
        typed["keys"] = [self._keys[pk] for pk in chosen]
        if not (chosen or self.errors):
            raise forms.ValidationError("Tick the items to decide.")
        return typed


class ConfirmationsForm(forms.Form):
    selected = forms.TypedMultipleChoiceField(
        coerce=int,
        error_messages={
            "required": "Tick the notes that stand.",
            "invalid_choice": NO_LONGER_ASKED,
        },
    )
    reason = forms.CharField(help_text="What you checked. Each note gets a decision of its own.")

    def __init__(self, entry_ids: Sequence[int], data: QueryDict | None) -> None:
        super().__init__(data)
        fields: dict[str, Any] = self.fields
        fields["selected"].choices = [(pk, pk) for pk in entry_ids]
