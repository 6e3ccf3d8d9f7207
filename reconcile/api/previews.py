"""What the preview of a file looks like."""

from typing import Any

from rest_framework import serializers

from cxr_site.api.serializers import NamesField
from reconcile.engine.serialisation import to_json
from reconcile.formats.listings.listing import Listing

SAMPLE_ROWS = 20


class ColumnSerializer(serializers.Serializer[Any]):
    position = serializers.IntegerField()
    heading = serializers.CharField(allow_blank=True)
    field = serializers.CharField(allow_null=True, help_text="Null: the column is not read.")


class AccountSerializer(serializers.Serializer[Any]):
    read = serializers.IntegerField()
    layout = serializers.IntegerField()
    refused = serializers.IntegerField()


class ListingSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    block = serializers.CharField(allow_null=True)
    columns = ColumnSerializer(many=True)
    lines = AccountSerializer(source="account", help_text="Where every line went.")
    partners = NamesField(help_text="The values of its partner column.")
    sample = serializers.SerializerMethodField(help_text=f"The first {SAMPLE_ROWS} rows.")

    def get_sample(self, listing: Listing) -> list[dict[str, Any]]:
        return [to_json(entry.row) for entry in listing.entries[:SAMPLE_ROWS]]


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


class PreviewSerializer(serializers.Serializer[Any]):
    listings = ListingSerializer(many=True)
    placements = PlacementSerializer(many=True)
    unplaced = NamesField(help_text="Rows that would go to no cycle, and why.")
    problems = ProblemSerializer(many=True)
