from django.http import FileResponse
from django_filters.rest_framework import FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.decorators import action
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from cxr_site.api.filters import IdFilter
from cxr_site.api.resource import EditableResource, Resource
from cxr_site.api.router import router
from cxr_site.api.schema import BYTES_RESPONSE
from cxr_site.api.serializers import OptionalReasonSerializer, ReasonSerializer
from cxr_site.api.views import TenantViewSet
from cxr_site.exports.downloads import download
from cxr_site.tenancy.roles import Role
from reconcile.correspondence import contacts, evidence, letters, links, models, replies, wording
from reconcile.correspondence.api import serializers as bodies
from reconcile.correspondence.files import download_file


class _OfAPartner(FilterSet):  # type: ignore[misc]
    partner = IdFilter()


class _OfACycle(FilterSet):  # type: ignore[misc]
    partner = IdFilter("cycle__partner")
    cycle = IdFilter()


class _OfAFinding(_OfACycle):
    finding = IdFilter()


class _OfAReply(FilterSet):  # type: ignore[misc]
    reply, finding, cycle = IdFilter(), IdFilter(), IdFilter("reply__cycle")


class Contacts(EditableResource[models.Contact]):
    """Who messages to a partner are addressed to."""

    queryset = models.Contact.objects.all()
    serializer_class = bodies.ContactSerializer
    filterset_class = _OfAPartner
    create_row = staticmethod(contacts.create_contact)
    change_row = staticmethod(contacts.change_contact)
    delete_row = staticmethod(contacts.delete_contact)


class ResponseTimes(Resource[models.ResponseTime]):
    """How long a partner has to answer a request. One with none has 14 calendar days."""

    queryset = models.ResponseTime.objects.all()
    serializer_class = bodies.ResponseTimeSerializer
    filterset_class = _OfAPartner
    write_role = Role.OWNER

    def create(self, request: Request) -> Response:
        """Takes the place of any that the partner has."""
        term = contacts.set_response_time(by=self.actor, **self.body(self.serializer_class))
        return self.showing(term, status.HTTP_201_CREATED)


class LetterTemplates(TenantViewSet[models.LetterTemplate]):
    """The wording of each kind of message."""

    queryset = models.LetterTemplate.objects.all()
    serializer_class = bodies.LetterTemplateSerializer
    parser_classes, pagination_class, filter_backends = [JSONParser], None, []
    write_role = Role.OWNER

    def list(self, request: Request) -> Response:
        templates = [wording.template_for(kind) for kind in models.LetterKind.values]
        return Response(self.get_serializer(templates, many=True).data)

    def create(self, request: Request) -> Response:
        """Takes the place of that kind's wording."""
        (given := self.get_serializer(data=request.data)).is_valid(raise_exception=True)
        saved = wording.save_template(by=self.actor, **given.validated_data)
        return Response(self.get_serializer(saved).data, status.HTTP_201_CREATED)


class Letters(Resource[models.Letter]):
    """Messages drafted for a person to send. cxr sends none of them."""

    queryset = models.Letter.objects.all()
    serializer_class = bodies.LetterSerializer
    filterset_class = _OfACycle

    @extend_schema(
        request=bodies.DraftLettersSerializer, responses={201: bodies.DraftedLettersSerializer}
    )
    def create(self, request: Request) -> Response:
        """Drafts one for each of the cycles that needs it."""
        asked = self.body(bodies.DraftLettersSerializer)
        drafted, others = letters.draft_for_all(by=self.actor, **asked)
        passed_over = [{"cycle": cycle.pk, "cause": cause} for cycle, cause in others]
        result = bodies.DraftedLettersSerializer({"letters": drafted, "passed_over": passed_over})
        return Response(result.data, status.HTTP_201_CREATED)

    @extend_schema(responses=BYTES_RESPONSE)
    @action(detail=True, read_role=Role.ANALYST)
    def download(self, request: Request, pk: str) -> FileResponse:
        """The .eml, with its attachments."""
        return download(*download_file(self.get_object(), by=self.actor))

    @extend_schema(request=bodies.SentSerializer)
    @action(detail=True, methods=["post"])
    def sent(self, request: Request, pk: str) -> Response:
        """Says that a person has sent it."""
        letter = self.get_object()
        return self.showing(
            letters.mark_sent(letter, by=self.actor, **self.body(bodies.SentSerializer))
        )

    @extend_schema(request=bodies.WithLinkSerializer, responses={201: bodies.LetterSerializer})
    @action(detail=True, methods=["post"])
    def chase(self, request: Request, pk: str) -> Response:
        """Drafts a chaser."""
        letter, given = self.get_object(), self.body(bodies.WithLinkSerializer)
        chaser = letters.draft_chaser(letter, by=self.actor, **given)
        return self.showing(chaser, status.HTTP_201_CREATED)

    @extend_schema(request=bodies.CloseLetterSerializer)
    @action(detail=True, methods=["post"])
    def close(self, request: Request, pk: str) -> Response:
        """Discards a draft, or stops awaiting an answer."""
        letter, given = self.get_object(), self.body(bodies.CloseLetterSerializer)
        return self.showing(letters.close_letter(letter, by=self.actor, **given))


class PartnerLinks(Resource[models.PartnerLink]):
    """Links that open one cycle's discrepancy rows to a partner, with no account."""

    queryset = models.PartnerLink.objects.all()
    serializer_class = bodies.PartnerLinkSerializer
    filterset_class = _OfACycle

    @extend_schema(request=bodies.NewLinkSerializer, responses={201: bodies.MadeLinkSerializer})
    def create(self, request: Request) -> Response:
        link, address = links.make_link(by=self.actor, **self.body(bodies.NewLinkSerializer))
        made = bodies.MadeLinkSerializer({"link": link, "address": address})
        return Response(made.data, status.HTTP_201_CREATED)

    @extend_schema(request=OptionalReasonSerializer)
    @action(detail=True, methods=["post"])
    def revoke(self, request: Request, pk: str) -> Response:
        """It stops working at once."""
        link = self.get_object()
        links.revoke_link(link, by=self.actor, **self.body(OptionalReasonSerializer))
        return self.showing(link)


class PartnerReplies(Resource[models.PartnerReply]):
    """What partners have sent. Each waits to be accepted or set aside."""

    queryset = models.PartnerReply.objects.all()
    serializer_class = bodies.PartnerReplySerializer
    filterset_class = _OfACycle
    parser_classes = [JSONParser, MultiPartParser]

    @extend_schema(request=bodies.NewReplySerializer)
    def create(self, request: Request) -> Response:
        """Records one that came to the desk, such as the returned discrepancy sheet."""
        reply = replies.record_reply(by=self.actor, **self.body(bodies.NewReplySerializer))
        return self.showing(reply, status.HTTP_201_CREATED)

    @extend_schema(responses=BYTES_RESPONSE)
    @action(detail=True, read_role=Role.ANALYST)
    def download(self, request: Request, pk: str) -> FileResponse:
        """Its file. Adding a listing's at `files/`, with `whose=partner`, accepts it."""
        return download(*download_file(self.get_object(), by=self.actor))

    @extend_schema(request=bodies.ReviewReplySerializer)
    @action(detail=True, methods=["post"])
    def review(self, request: Request, pk: str) -> Response:
        """Accepts it, sets it aside, or takes either back."""
        reply, given = self.get_object(), self.body(bodies.ReviewReplySerializer)
        return self.showing(replies.review_reply(reply, by=self.actor, **given))


class RowResponses(Resource[models.RowResponse]):
    """What partners have said of each discrepancy."""

    queryset = models.RowResponse.objects.all()
    serializer_class = bodies.RowResponseSerializer
    filterset_class = _OfAReply

    @extend_schema(request=bodies.PlaceResponseSerializer)
    @action(detail=True, methods=["post"])
    def place(self, request: Request, pk: str) -> Response:
        """Says which row it answers."""
        response, given = self.get_object(), self.body(bodies.PlaceResponseSerializer)
        return self.showing(replies.place_response(response, by=self.actor, **given))


class Evidence(Resource[models.Evidence]):
    """Files attached to a cycle or a finding. They go into the signed record."""

    queryset = models.Evidence.objects.all()
    serializer_class = bodies.EvidenceSerializer
    filterset_class = _OfAFinding
    parser_classes = [JSONParser, MultiPartParser]

    @extend_schema(request={"multipart/form-data": bodies.NewEvidenceSerializer})
    def create(self, request: Request) -> Response:
        row = evidence.attach(by=self.actor, **self.body(bodies.NewEvidenceSerializer))
        return self.showing(row, status.HTTP_201_CREATED)

    @extend_schema(responses=BYTES_RESPONSE)
    @action(detail=True, read_role=Role.ANALYST)
    def download(self, request: Request, pk: str) -> FileResponse:
        """The file, as it was attached."""
        return download(*download_file(self.get_object(), by=self.actor))

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"])
    def withdraw(self, request: Request, pk: str) -> Response:
        """Deletes the file. Its name and digest stay."""
        row, given = self.get_object(), self.body(ReasonSerializer)
        return self.showing(evidence.withdraw_evidence(row, by=self.actor, **given))


router.register("contacts", Contacts)
router.register("response-times", ResponseTimes)
router.register("letter-templates", LetterTemplates)
router.register("letters", Letters)
router.register("partner-links", PartnerLinks)
router.register("partner-replies", PartnerReplies)
router.register("responses", RowResponses)
router.register("evidence", Evidence)
