"""Who we exchange cases with, for which products, and on which days we work."""

from datetime import date
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator
from django.db import models
from django.db.models.functions import Upper
from django.utils import timezone

from agreements import validators
from agreements.contract.number_rules import NumberRule, parse_number_rule
from agreements.contract.procedures import BASE, EXTENDED, OPTIONAL_BLOCKS, PROCEDURES, Block
from cxr_site.files.limits import MAX_ID_CHARACTERS
from cxr_site.tenancy.models import TenantModel
from cxr_site.tenancy.scope import current_tenant


def code_field(**options: Any) -> "models.CharField[str, str]":
    return models.CharField(
        max_length=MAX_ID_CHARACTERS, validators=[validators.validate_code], **options
    )


def our_own_records() -> list[str]:
    return [block.value for block in (Block.OUTBOUND, Block.ACKS, Block.INBOUND, Block.LOG)]


def start_of_this_month() -> date:
    """Where the schedule starts for a partner that a person adds. A pack's partner has none."""
    return current_tenant().today().replace(day=1)


class Product(TenantModel):
    code = code_field(help_text="As on schedule A, such as PRD-1100.")
    name = models.CharField(max_length=200, blank=True)
    synonyms = models.JSONField(
        default=list,
        blank=True,
        validators=[validators.validate_names],
        help_text="Other names that listings use for this product.",
    )
    other_company = models.BooleanField(
        "another company's",
        default=False,
        help_text="Listings name it, and no agreement of ours covers it.",
    )

    class Meta:
        ordering = ["code"]
        constraints = [
            models.UniqueConstraint(
                "tenant",
                Upper("code"),
                name="one_product_per_code",
                violation_error_message="There is already a product with this code.",
            )
        ]

    def __str__(self) -> str:
        return self.code

    @property
    def names(self) -> list[str]:
        """All that a listing may call it."""
        return [name for name in (self.code, self.name, *self.synonyms) if name]


class Partner(TenantModel):
    class Cadence(models.TextChoices):
        MONTHLY = "monthly"
        QUARTERLY = "quarterly"

    code = code_field(help_text="As on the partner line of a pack, such as PTR-11.")
    name = models.CharField(max_length=200, blank=True)
    procedure = models.CharField(
        max_length=20, choices=[(name, name) for name in PROCEDURES], default=EXTENDED
    )
    cadence = models.CharField(max_length=20, choices=Cadence, default=Cadence.MONTHLY)
    as_at_offset = models.PositiveSmallIntegerField(
        "AS AT offset",
        default=1,
        validators=[MaxValueValidator(365)],
        help_text="Days from the end of a cycle to its AS AT date.",
    )
    required_inputs = models.JSONField(
        default=our_own_records,
        blank=True,
        validators=[validators.validate_blocks],
        help_text="A scheduled cycle runs once each of these is supplied or declared empty.",
    )
    first_cycle_start = models.DateField(
        null=True,
        blank=True,
        validators=[validators.validate_day],
        help_text="The schedule opens cycles from this date. Leave it empty for no schedule.",
    )
    number_rules = models.JSONField(
        default=list,
        blank=True,
        validators=[validators.validate_number_rules],
        help_text="What case numbers are compared without, such as: ignore the prefix GB-ACME-",
    )
    active = models.BooleanField(default=True, help_text="Only active partners are scheduled.")
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        ordering = ["code"]
        constraints = [
            models.UniqueConstraint(
                "tenant",
                Upper("code"),
                name="one_partner_per_code",
                violation_error_message="There is already a partner with this code.",
            )
        ]

    def __str__(self) -> str:
        return self.code

    @property
    def required_blocks(self) -> tuple[Block, ...]:
        return tuple(block for block in Block if block in self.required_inputs)

    @property
    def rules_for_numbers(self) -> tuple[NumberRule, ...]:
        return tuple(map(parse_number_rule, self.number_rules))

    def clean(self) -> None:
        if self.procedure == BASE and self.number_rules:
            raise ValidationError({"number_rules": f"Only {EXTENDED} has number rules."})
        extended = [block for block in self.required_blocks if block in OPTIONAL_BLOCKS]
        if self.procedure == BASE and extended:
            cause = f"Only {EXTENDED} reads {', '.join(extended)}."
            raise ValidationError({"required_inputs": cause})


class ClosedDay(TenantModel):
    """A day on which the company is shut, which business days skip like a holiday."""

    day = models.DateField(validators=[validators.validate_day])
    name = models.CharField(max_length=200, blank=True)

    class Meta:
        ordering = ["day"]
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "day"],
                name="one_closure_per_day",
                violation_error_message="This day is already closed.",
            )
        ]

    def __str__(self) -> str:
        return str(self.day)
