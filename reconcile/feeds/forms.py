from typing import Any

from django import forms

from cxr_site.desk.forms import Guarded
from cxr_site.tenancy.scope import current_tenant
from reconcile.feeds.models import Feed

_SERVER = ("host", "port", "host_key", "username", "secret")
_FIELDS = (
    *("name", "partner", "whose", *_SERVER, "folder"),
    *("pattern", "completion", "silent_after_days", "active"),
)


class FeedForm(Guarded, forms.Form):
    """The service checks the feed as a whole."""

    def __init__(self, data: Any, feed: Feed) -> None:
        fields = forms.fields_for_model(Feed, [name for name in _FIELDS if name != "secret"])
        super().__init__(data, initial=forms.model_to_dict(feed, list(fields)))
        self.fields |= fields
        self.fields["secret"] = forms.CharField(
            label="Password or private key",
            max_length=20_000,
            required=not feed.pk,
            widget=_Unechoed({"rows": 2, "autocomplete": "off", "spellcheck": "false"}),
            help_text="It is stored encrypted, and never shown. Left empty, it stays as it is."
            if feed.pk
            else "It is stored encrypted, and never shown.",
        )
        if feed.kind == Feed.Kind.FOLDER:
            self.fields = {k: field for k, field in self.fields.items() if k not in _SERVER}
            within = f"Within “{current_tenant().slug}”, in the operator's folder for feeds."
            self.fields["folder"].help_text = within
        else:
            for name in "host", "host_key", "username":
                self.fields[name].required = True
        self.order_fields(_FIELDS)


class _Unechoed(forms.Textarea):
    def format_value(self, value: Any) -> str:
        return ""
