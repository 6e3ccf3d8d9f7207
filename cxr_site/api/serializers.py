"""What request bodies have in common."""

import json
from collections.abc import Mapping
from typing import Any, TypeVar

from django.db.models import Model
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from cxr_site.files.limits import MAX_NOTE_CHARACTERS

Row = TypeVar("Row", bound=Model)
LARGEST_ID = 2**63 - 1


class IdField(serializers.PrimaryKeyRelatedField[Any]):
    """The id of one of this tenant's rows. Another tenant's reads as one that does not exist."""

    def __init__(self, **options: Any) -> None:
        options.setdefault("pk_field", serializers.IntegerField(min_value=1, max_value=LARGEST_ID))
        super().__init__(**options)


class NamesField(serializers.ListField):
    child = serializers.CharField()


class PrintableJSONField(serializers.JSONField):
    """JSON whose text both databases can store: no NUL and no half of a character."""

    def to_internal_value(self, data: Any) -> Any:
        try:
            value = super().to_internal_value(data)
            text = json.dumps(value, ensure_ascii=False).encode()
        except (RecursionError, UnicodeEncodeError):
            self.fail("invalid")
        if rb"\u0000" in text:
            self.fail("invalid")
        return value


class ReasonField(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        options.setdefault("help_text", "Why, for the audit trail.")
        super().__init__(max_length=MAX_NOTE_CHARACTERS, write_only=True, **options)


@extend_schema_field(OpenApiTypes.BINARY)
class UploadField(serializers.FileField):
    """Validates to the file's bytes and its name, which is how services take a file."""

    def __init__(self, **options: Any) -> None:
        super().__init__(max_length=255, **options)

    def to_internal_value(self, data: Any) -> Any:
        upload = super().to_internal_value(data)
        return upload.read(), upload.name


class Body(serializers.Serializer[Any]):
    """Refuses a field that it does not know: a misspelt window must not be dropped in silence."""

    def to_internal_value(self, data: Any) -> Any:
        refused: dict[str, Any] = {}
        for name in data if isinstance(data, Mapping) else ():
            if name not in self.fields:
                refused[name] = ["There is no such field."]
            elif isinstance(self.fields[name], UploadField) and _is_repeated(data, name):
                refused[name] = ["Send one file here."]
        try:
            values = super().to_internal_value(data)
        except serializers.ValidationError as error:
            refused = {**serializers.as_serializer_error(error), **refused}
        if refused:
            raise serializers.ValidationError(refused)
        return values


class ModelBody(Body, serializers.ModelSerializer[Row]):
    serializer_related_field = IdField

    def get_validators(self) -> list[Any]:
        return []  # what must be unique is for the services to say


class ReasonSerializer(Body):
    reason = ReasonField()


class OptionalReasonSerializer(Body):
    reason = ReasonField(required=False, allow_blank=True)


def _is_repeated(data: Any, name: str) -> bool:
    return hasattr(data, "getlist") and len(data.getlist(name)) > 1
