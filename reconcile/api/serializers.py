"""What request bodies have in common."""

from typing import Any

from rest_framework import serializers

from agreements.contract.procedures import BLOCK_CHOICES, Block
from agreements.validators import validate_day


class DayField(serializers.DateField):
    default_validators = [validate_day]


class BlockField(serializers.ChoiceField):
    def __init__(self, **options: Any) -> None:
        super().__init__(BLOCK_CHOICES, **options)

    def to_internal_value(self, data: Any) -> Block:
        return Block(super().to_internal_value(data))
