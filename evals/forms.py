from typing import Any

from django import forms
from django.http import QueryDict

from cxr_site.desk.forms import Guarded
from cxr_site.text import digest
from evals.models import HostedSetup
from evals.services.golden_set import Parts
from evals.services.settings import CHOICES, SHADOW_READERS
from reconcile.engine.effects import Effect

_NO_EFFECT = "none"


class HostedForm(Guarded, forms.Form):
    url = forms.ChoiceField(label="Endpoint", help_text="Only the operator can add to this list.")
    provider = forms.ChoiceField(label="Protocol", choices=HostedSetup.Provider.choices)
    model = forms.CharField(max_length=200, help_text="Its exact name. It needs a price on file.")
    key = forms.CharField(
        label="API key",
        required=False,
        max_length=2000,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="Stored encrypted and never shown. Left blank, the stored key stays, "
        "unless the endpoint changes.",
    )
    monthly_cap = forms.DecimalField(
        label="Monthly cap, US dollars",
        min_value=0,
        max_digits=8,
        decimal_places=2,
        help_text="No call is made that could pass it. Notes that are left unread go to review.",
    )
    only_unsure = forms.BooleanField(
        label="Send only the notes that the local reader is unsure of", required=False, initial=True
    )
    binding = forms.BooleanField(
        label="Read every cycle's notes with it",
        required=False,
        help_text="Otherwise it reads only when asked, or as the shadow reader, and binds nothing.",
    )
    whole_packs = forms.BooleanField(
        label="Let analysts send a whole pack, for comparison",
        required=False,
        help_text="A whole pack is not masked: it holds the partner's name and every case number.",
    )
    judges_labels = forms.BooleanField(
        label="Ask it about label flags that stay unclear",
        required=False,
        help_text="From the next check on. It can call a flag an error, and cannot clear one.",
    )

    def __init__(
        self, setup: HostedSetup | None, endpoints: list[str], binding: bool, data: QueryDict | None
    ) -> None:
        stored = {name: getattr(setup, name) for name in CHOICES} if setup else {}
        super().__init__(data, initial=stored | {"binding": binding})
        fields: dict[str, Any] = self.fields
        fields["url"].choices = [(url, url) for url in endpoints]


class ShadowForm(Guarded, forms.Form):
    reader = forms.ChoiceField(
        required=False,
        widget=forms.RadioSelect,
        choices=[("", "None"), *((reader.value, reader.label) for reader in SHADOW_READERS)],
        help_text="The hosted model is paid for each note that it is sent, within the monthly cap.",
    )


class KeysForm(forms.Form):
    file = forms.FileField(
        label="Key file",
        help_text="One JSON object a line, with pack, ack_pairs, log_pairs, void, amendments, "
        "findings, exceptions and verdict.",
    )


class AskForm(forms.Form):
    at_most = forms.DecimalField(min_value=0)


class OpinionForm(forms.Form):
    effects = forms.MultipleChoiceField(
        label="What does it record as done?",
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Tick at least one."},
    )

    def __init__(self, possible: dict[Parts, Effect], data: QueryDict | None) -> None:
        super().__init__(data)
        self._rows = {digest(str(effect))[:12]: rows for rows, effect in possible.items()}
        labels = [str(effect)[0].upper() + str(effect)[1:] for effect in possible.values()]
        fields: dict[str, Any] = self.fields
        fields["effects"].choices = [
            (_NO_EFFECT, "No effect"),
            *zip(self._rows, labels, strict=True),
        ]

    def clean_effects(self) -> set[Effect]:
        ticked = set(self.cleaned_data["effects"])
        if _NO_EFFECT in ticked and len(ticked) > 1:
            raise forms.ValidationError("A note cannot have both an effect and no effect.")
        return {effect for value in ticked for effect in self._rows.get(value, ())}
