from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import Direction, OpenApiResponse

from cxr_site.api.errors import ErrorSerializer
from cxr_site.api.serializers import LARGEST_ID
from cxr_site.exports.downloads import BYTES, MEDIA_TYPES

TEXT_RESPONSE: dict[Any, Any] = {(200, "text/plain"): OpenApiTypes.STR}
BYTES_RESPONSE: dict[Any, Any] = {(200, BYTES): OpenApiTypes.BINARY}
FILE_RESPONSES: dict[str, dict[Any, Any]] = {
    suffix: {(200, media_type): OpenApiTypes.BINARY} for suffix, media_type in MEDIA_TYPES.items()
}
REFUSALS = {
    "400": "The request or a file in it was refused, and nothing was stored.",
    "401": "No key, or one that is unknown, expired or revoked.",
    "403": "The key's role does not allow this.",
    "404": "This tenant has no such record.",
    "409": "The record's state does not allow this.",
    "429": "Too many requests: wait for the seconds in Retry-After.",
    "503": "The database is busy: wait for the seconds in Retry-After.",
}


class Schema(AutoSchema):
    """Documents the error shape on every operation."""

    def _get_response_bodies(self, direction: Direction = "response") -> dict[str, Any]:
        refusals = {
            code: self._get_response_for_code(  # type: ignore[no-untyped-call]
                OpenApiResponse(ErrorSerializer, description), code, direction=direction
            )
            for code, description in REFUSALS.items()
        }
        return refusals | super()._get_response_bodies(direction)


def give_ids_an_example(result: dict[str, Any], **hook: Any) -> dict[str, Any]:
    """Otherwise the reference page's "Try it out" fills in the largest id that there can be."""
    for component in result["components"]["schemas"].values():
        for field in component.get("properties", {}).values():
            if field.get("maximum") == LARGEST_ID:
                field["example"] = 1
    return result
