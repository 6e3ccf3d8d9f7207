"""What the resources have in common."""

from typing import Any, TypeVar

from django.db.models import Model
from rest_framework import mixins, status
from rest_framework.exceptions import ParseError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer

from cxr_site.api.views import TenantViewSet

Row = TypeVar("Row", bound=Model)


class AnyAccept(DefaultContentNegotiation):
    """A client may ask for a download's own type. Everything else is JSON, whatever it asks for."""

    def select_renderer(self, request: Any, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type


class Resource(mixins.ListModelMixin, mixins.RetrieveModelMixin, TenantViewSet[Row]):
    # No docstring: the schema would repeat it on every operation that has none of its own.
    parser_classes: Any = [JSONParser]
    content_negotiation_class = AnyAccept
    metadata_class = None  # the schema says more than OPTIONS would

    def body(self, kind: type[BaseSerializer[Any]], *, partial: bool = False) -> dict[str, Any]:
        try:
            serializer = kind(data=self.request.data, partial=partial)
        except RecursionError:
            raise ParseError("This JSON is nested too deeply.") from None
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)

    def showing(self, row: Row, code: int = status.HTTP_200_OK) -> Response:
        """The row as it now stands, as `retrieve` would show it."""
        return Response(self.get_serializer(self.get_queryset().get(pk=row.pk)).data, code)


class EditableResource(Resource[Row]):
    # Each is a service: create(by, **fields), change(row, by, **fields) and delete(row, by).
    create_row: Any
    change_row: Any
    delete_row: Any

    def create(self, request: Request) -> Response:
        row = self.create_row(by=self.actor, **self.body(self.get_serializer_class()))
        return self.showing(row, status.HTTP_201_CREATED)

    def partial_update(self, request: Request, pk: str) -> Response:
        row = self.get_object()
        changes = self.body(self.get_serializer_class(), partial=True)
        return self.showing(self.change_row(row, by=self.actor, **changes))

    def destroy(self, request: Request, pk: str) -> Response:
        self.delete_row(self.get_object(), by=self.actor)
        return Response(status=status.HTTP_204_NO_CONTENT)
