"""What the preview of a file looks like."""

from functools import cached_property
from typing import Any, cast

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from cxr_site.api.serializers import NamesField
from reconcile.engine.serialisation import to_json
from reconcile.formats.listings.listing import Listing
from reconcile.services.intake.forecasts import Pairing, foretell
from reconcile.services.intake.offers import Ask
from reconcile.services.intake.previews import Preview
from reconcile.services.intake.questions import questions_about

SAMPLE_ROWS = 20


class ColumnSerializer(serializers.Serializer[Any]):
    position = serializers.IntegerField()
    heading = serializers.CharField(allow_blank=True)
    field = serializers.CharField(allow_null=True, help_text="Null: the column is not read.")


class AccountSerializer(serializers.Serializer[Any]):
    read = serializers.IntegerField()
    layout = serializers.IntegerField()
    refused = serializers.IntegerField()
    set_aside = serializers.IntegerField(help_text="Rows that do not count, such as receipts.")
    joined = serializers.IntegerField(help_text="Further lines of a row that was read.")


class ListingSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    block = serializers.CharField(allow_null=True)
    columns = ColumnSerializer(many=True)
    lines = AccountSerializer(source="account", help_text="Where every line went.")
    partners = NamesField(help_text="The values of its partner column.")
    sample = serializers.SerializerMethodField(
        help_text=f"The first {SAMPLE_ROWS} rows, or all of a PDF."
    )

    def get_sample(self, listing: Listing) -> list[dict[str, Any]]:
        most = None if listing.is_from_a_pdf else SAMPLE_ROWS
        return [to_json(entry.row) for entry in listing.entries[:most]]


class PlacementSerializer(serializers.Serializer[Any]):
    partner = serializers.IntegerField(source="partner.pk")
    cycle = serializers.IntegerField(source="cycle.pk", allow_null=True, help_text="Null: new.")
    start = serializers.DateField()
    end = serializers.DateField()
    block = serializers.CharField()
    rows = serializers.IntegerField()
    complete = serializers.BooleanField(help_text="If not, the input is still awaited.")


class ProblemSerializer(serializers.Serializer[Any]):
    severity = serializers.CharField(help_text="One error refuses the file; a warning does not.")
    where = serializers.CharField()
    message = serializers.CharField()


class QuestionSerializer(serializers.Serializer[Any]):
    kind = serializers.CharField()
    about = serializers.CharField(help_text="The heading, name, product or rule.")
    text = serializers.CharField()
    choices = serializers.SerializerMethodField(help_text="The words of each reply.")

    def get_choices(self, ask: Ask) -> dict[str, str]:
        return dict(ask.choices)


class PreviewSerializer(serializers.Serializer[Any]):
    listings = ListingSerializer(many=True)
    placements = PlacementSerializer(many=True)
    unplaced = NamesField(help_text="Rows that would go to no cycle, and why.")
    problems = ProblemSerializer(many=True)
    covers = serializers.SerializerMethodField(help_text="By listing, its first and last day.")
    pairing = serializers.SerializerMethodField(help_text="How many counterparts name a case.")
    questions = serializers.SerializerMethodField()

    def get_covers(self, preview: Preview) -> dict[str, list[str]]:
        shares = preview.plan.shares
        return {each.block: list(map(str, each.covers)) for each in shares if each.covers}

    def get_pairing(self, preview: Preview) -> list[str]:
        return list(map(str, self._pairings))

    @extend_schema_field(QuestionSerializer(many=True))
    def get_questions(self, preview: Preview) -> Any:
        return QuestionSerializer(questions_about([preview], self._pairings), many=True).data

    @cached_property
    def _pairings(self) -> list[Pairing]:
        return foretell([cast(Preview, self.instance)])
