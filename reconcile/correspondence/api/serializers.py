from typing import Any

from rest_framework import serializers

from agreements.models import Partner
from cxr_site.api.serializers import Body, IdField, ModelBody, NamesField, ReasonField, UploadField
from reconcile.correspondence import links
from reconcile.correspondence.models import (
    Contact,
    Evidence,
    Letter,
    LetterKind,
    PartnerLink,
    PartnerReply,
    ResponseTime,
    RowResponse,
)
from reconcile.models import Cycle, Finding

_FILE = ("file_name", "sha256", "size")


class ContactSerializer(ModelBody[Contact]):
    class Meta:
        model = Contact
        fields = ["id", "partner", "name", "role", "email", "copied"]


class ResponseTimeSerializer(ModelBody[ResponseTime]):
    partner = IdField(queryset=Partner.objects.all())
    days = serializers.IntegerField()

    class Meta:
        model = ResponseTime
        fields = ["id", "partner", "days", "business"]


class LetterTemplateSerializer(Body):
    kind = serializers.ChoiceField(LetterKind.choices)
    subject = serializers.CharField()
    body = serializers.CharField()


class LetterSerializer(serializers.ModelSerializer[Letter]):
    status = serializers.CharField(
        help_text="One of drafted, sent, overdue, answered, not_needed, closed, discarded."
    )
    age = serializers.IntegerField(allow_null=True, help_text="Days for which it has waited.")
    recipients, attachments, asked = NamesField(), NamesField(), NamesField()

    class Meta:
        model = Letter
        fields = [
            *("id", "cycle", "kind", "chases", "run", "link", "status", "age", "recipients"),
            *("subject", "body", "attachments", "asked", "drafted_by", "drafted_at", "sent_by"),
            *("sent_on", "due_on", "answered_on", "closed_on", "closing_reason"),
        ]


class WithLinkSerializer(Body):
    with_link = serializers.BooleanField(default=True)


class DraftLettersSerializer(WithLinkSerializer):
    cycles = IdField(many=True, allow_empty=False, queryset=Cycle.objects.all())
    kind = serializers.ChoiceField(LetterKind.choices)


class PassedOverSerializer(serializers.Serializer[Any]):
    cycle = serializers.IntegerField()
    cause = serializers.CharField()


class DraftedLettersSerializer(serializers.Serializer[Any]):
    letters = LetterSerializer(many=True)
    passed_over = PassedOverSerializer(many=True)


class SentSerializer(Body):
    on = serializers.DateField(required=False, help_text="Today, if it is left out.")


class CloseLetterSerializer(Body):
    reason = ReasonField()
    never_sent = serializers.BooleanField(default=False)


class PartnerLinkSerializer(serializers.ModelSerializer[PartnerLink]):
    status = serializers.CharField(help_text="One of active, expired, revoked.")

    class Meta:
        model = PartnerLink
        fields = ["id", "cycle", "status", "created_by", "created_at", "expires_at", "revoked_at"]


class NewLinkSerializer(Body):
    cycle = IdField(queryset=Cycle.objects.all())
    days = serializers.IntegerField(default=links.USUAL_DAYS)


class MadeLinkSerializer(serializers.Serializer[Any]):
    link = PartnerLinkSerializer()
    address = serializers.CharField(help_text="Shown only this once.")


class RowResponseSerializer(serializers.ModelSerializer[RowResponse]):
    class Meta:
        model = RowResponse
        fields = ["id", "reply", "reference", "finding", "about", "text"]


class PlaceResponseSerializer(Body):
    reference = serializers.CharField(help_text="As on the discrepancy sheet.")


class PartnerReplySerializer(serializers.ModelSerializer[PartnerReply]):
    blocks = NamesField()

    class Meta:
        model = PartnerReply
        fields = [
            *("id", "cycle", "kind", "link", "name", "role", "text", "blocks", *_FILE),
            *("received_on", "recorded_by", "status", "reviewed_by", "reviewed_at", "reason"),
        ]


class NewReplySerializer(Body):
    cycle = IdField(queryset=Cycle.objects.all())
    kind = serializers.ChoiceField(PartnerReply.Kind.choices)
    file = UploadField(required=False, help_text="Needed for a listing and for responses.")
    blocks = NamesField(required=False, help_text="For no_cases: partner-sent, partner-received.")
    name = serializers.CharField(required=False)
    role = serializers.CharField(required=False)
    text = serializers.CharField(required=False, help_text="The remarks of a confirmation.")
    on = serializers.DateField(required=False, help_text="When it came.")


class ReviewReplySerializer(Body):
    status = serializers.ChoiceField(PartnerReply.Status.choices)
    reason = ReasonField(required=False)
    delete_file = serializers.BooleanField(default=False)


class EvidenceSerializer(serializers.ModelSerializer[Evidence]):
    class Meta:
        model = Evidence
        fields = [
            *("id", "cycle", "finding", *_FILE, "description"),
            *("added_by", "added_at", "withdrawn_at", "withdrawal_reason"),
        ]


class NewEvidenceSerializer(Body):
    cycle = IdField(queryset=Cycle.objects.all(), required=False)
    finding = IdField(queryset=Finding.objects.all(), required=False)
    file = UploadField()
    description = serializers.CharField(required=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("cycle" in attrs) == ("finding" in attrs):
            raise serializers.ValidationError("Give either a cycle or a finding.")
        attrs["to"] = attrs.pop("cycle", None) or attrs.pop("finding")
        return attrs
