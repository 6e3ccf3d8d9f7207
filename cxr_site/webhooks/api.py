from django_filters.rest_framework import FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from cxr_site.api.filters import IdFilter
from cxr_site.api.resource import EditableResource, Resource
from cxr_site.api.serializers import Body, ModelBody, NamesField
from cxr_site.tenancy.roles import Role
from cxr_site.webhooks import services
from cxr_site.webhooks.models import Delivery, Webhook


class WebhookSerializer(ModelBody[Webhook]):
    events = NamesField(allow_empty=False, help_text="Such as run.finished.")

    class Meta:
        model = Webhook
        fields = ["id", "name", "url", "events", "active"]


class WebhookWithSecretSerializer(WebhookSerializer):
    secret = serializers.CharField(read_only=True, help_text="It is never shown again.")

    class Meta(WebhookSerializer.Meta):
        fields = [*WebhookSerializer.Meta.fields, "secret"]


class AttemptSerializer(Body):
    at = serializers.DateTimeField()
    outcome = serializers.CharField()


class DeliverySerializer(serializers.ModelSerializer[Delivery]):
    attempts = AttemptSerializer(many=True)

    class Meta:
        model = Delivery
        exclude = ["tenant", "occasion"]


class DeliveryFilter(FilterSet):  # type: ignore[misc]
    webhook = IdFilter()

    class Meta:
        model = Delivery
        fields = ["status", "event"]


class Webhooks(EditableResource[Webhook]):
    """Addresses that are told of events, with ids and no case data."""

    queryset = Webhook.objects.all()
    serializer_class = WebhookSerializer
    read_role = write_role = Role.OWNER
    change_row = staticmethod(services.change_webhook)
    delete_row = staticmethod(services.delete_webhook)

    @extend_schema(responses={201: WebhookWithSecretSerializer})
    def create(self, request: Request) -> Response:
        webhook, secret = services.create_webhook(by=self.actor, **self.body(WebhookSerializer))
        shown = {**WebhookSerializer(webhook).data, "secret": secret}
        return Response(shown, status.HTTP_201_CREATED)

    @extend_schema(request=None, responses=WebhookWithSecretSerializer)
    @action(detail=True, methods=["post"])
    def secret(self, request: Request, pk: str) -> Response:
        """Make a new secret. For a day, messages are signed with the old one too."""
        webhook = self.get_object()
        secret = services.replace_secret(webhook, by=self.actor)
        return Response({**WebhookSerializer(webhook).data, "secret": secret})

    @extend_schema(request=None, responses={202: DeliverySerializer})
    @action(detail=True, methods=["post"])
    def test(self, request: Request, pk: str) -> Response:
        """Queue a message of the type webhook.tested."""
        delivery = services.send_test(self.get_object(), by=self.actor)
        return Response(DeliverySerializer(delivery).data, status.HTTP_202_ACCEPTED)


class Deliveries(Resource[Delivery]):
    """The log of messages to webhooks."""

    queryset = Delivery.objects.all()
    serializer_class = DeliverySerializer
    filterset_class = DeliveryFilter
    read_role = write_role = Role.OWNER

    @extend_schema(request=None, responses={202: DeliverySerializer})
    @action(detail=True, methods=["post"])
    def resend(self, request: Request, pk: str) -> Response:
        """Send it again, under the same id."""
        delivery = services.send_again(self.get_object(), by=self.actor)
        return self.showing(delivery, status.HTTP_202_ACCEPTED)
