"""An agreement's versions and their amendments."""

from dataclasses import asdict
from datetime import date
from typing import Any, ClassVar, Self

from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone

from agreements import validators
from agreements.contract import terms as engine
from agreements.contract.pack_windows import parse_limited_window
from agreements.contract.terms import Action, ReportKind, Terms, Window, WindowName
from agreements.models.partners import Partner, code_field
from cxr_site.tenancy.models import TenantModel
from cxr_site.tenancy.querysets import TenantQuerySet

WINDOW_FIELDS = tuple(name.name.lower() for name in WindowName)
LIST_FIELDS = ("products", "formats", "outbound_countries", "inbound_countries")
TERM_FIELDS = (
    *("reference", "version", "effective", "calendar"),
    *(*LIST_FIELDS, *WINDOW_FIELDS, "limited_windows"),
)
AMENDMENT_FIELDS = (
    *("reference", "action", "effective"),
    *("product", "window_name", "report_kind", "window"),
)


def window_field(label: str | None = None, *, optional: bool = True, help_text: str = "") -> Any:
    return models.JSONField(
        label,
        null=optional,
        blank=optional,
        validators=[validators.validate_window],
        help_text=help_text,
    )


def stored_window(window: Window | None) -> dict[str, Any] | None:
    if window is None:
        return None
    return {name: value for name, value in asdict(window).items() if value != ""}


def engine_window(stored: dict[str, Any] | None) -> Window | None:
    return None if stored is None else Window(**stored)


class AgreementVersionQuerySet(TenantQuerySet["AgreementVersion"]):
    def current(self) -> Self:
        """Less those that a later revision has replaced."""
        return self.filter(replaced_by=None)


class AgreementVersion(TenantModel):
    """The whole of an agreement, from its effective date until the next version's.

    Once a run has used it, neither it nor its amendments change: a correction or a further
    amendment makes a new revision, which `replaces` it.
    """

    immutable_when = "OLD.used_at IS NOT NULL"

    partner = models.ForeignKey(Partner, models.PROTECT, related_name="agreements")
    reference = code_field(help_text="The agreement's own number, such as XA-2040.")
    version = code_field(blank=True)
    effective = models.DateField(
        null=True,
        blank=True,
        validators=[validators.validate_day],
        help_text="Leave it empty if this version has applied from the start.",
    )
    products = models.JSONField(
        "schedule A", default=list, blank=True, validators=[validators.validate_codes]
    )
    serious = window_field(optional=False)
    non_serious = window_field("non-serious", optional=False)
    fatal = window_field(help_text="Death or life-threatening. Empty: as serious.")
    inbound_serious = window_field(help_text="Empty: as serious.")
    inbound_non_serious = window_field("inbound non-serious", help_text="Empty: as non-serious.")
    inbound_fatal = window_field(help_text="Empty: as fatal, inbound serious or serious.")
    acknowledgement = window_field(help_text="Empty: acknowledgements are not required.")
    logging = window_field("intake logging", optional=False)
    limited_windows = models.JSONField(
        "windows for one kind of report or product",
        default=list,
        blank=True,
        validators=[validators.validate_limited_windows],
        help_text="Such as: serious for study reports of PRD-1100: 3 calendar days",
    )
    formats = models.JSONField(default=list, blank=True, validators=[validators.validate_codes])
    calendar = models.CharField(
        max_length=50,
        blank=True,
        validators=[validators.validate_calendar],
        help_text="Whose holidays business days skip, such as JP or GB-ENG. Empty: weekends only.",
    )
    outbound_countries = models.JSONField(
        default=list,
        blank=True,
        validators=[validators.validate_countries],
        help_text="Countries of occurrence in scope, such as US, CA. Empty: every country.",
    )
    inbound_countries = models.JSONField(
        default=list,
        blank=True,
        validators=[validators.validate_countries],
        help_text="Empty: every country.",
    )
    revision = models.PositiveIntegerField(default=1, editable=False)
    replaces = models.OneToOneField(
        "self", models.PROTECT, null=True, editable=False, related_name="replaced_by"
    )
    recorded_at = models.DateTimeField(default=timezone.now, editable=False)
    used_at = models.DateTimeField("first used by a run", null=True, editable=False)

    objects: ClassVar = AgreementVersionQuerySet.as_manager()

    class Meta:
        ordering = ["partner_id", models.F("effective").asc(nulls_first=True), "id"]

    def __str__(self) -> str:
        version = f" version {self.version}" if self.version else ""
        revision = f", revision {self.revision}" if self.revision > 1 else ""
        return f"{self.reference}{version}{revision}"

    @property
    def starts(self) -> date:
        return self.effective or date.min

    @property
    def is_current(self) -> bool:
        return not hasattr(self, "replaced_by")

    def as_terms(self) -> Terms:
        values: dict[str, Any] = {name: tuple(getattr(self, name)) for name in LIST_FIELDS}
        values |= {name: engine_window(getattr(self, name)) for name in WINDOW_FIELDS}
        return Terms(
            agreement=self.reference,
            version=self.version,
            effective=self.effective,
            calendar=self.calendar,
            limited_windows=tuple(map(parse_limited_window, self.limited_windows)),
            amendments=tuple(amendment.as_engine() for amendment in self.amendments.all()),
            **values,
        )


class Amendment(TenantModel):
    immutable_when = "OLD.used_at IS NOT NULL"

    agreement = models.ForeignKey(AgreementVersion, models.CASCADE, related_name="amendments")
    reference = code_field(help_text="As notes name it, such as AMD-01.")
    action = models.CharField(max_length=10, choices=[(a.value, a.value) for a in Action])
    effective = models.DateField(validators=[validators.validate_day])
    product = code_field(blank=True, help_text="For ADD and REMOVE, or to limit a send window.")
    window_name = models.CharField(
        max_length=30,
        blank=True,
        choices=[(name.value, name.value) for name in WindowName],
        help_text="For WINDOW: the window that changes.",
    )
    report_kind = models.CharField(
        "kind of report",
        max_length=20,
        blank=True,
        choices=[(kind.value, kind.value) for kind in ReportKind],
        help_text="To limit a send window.",
    )
    window = window_field("new window", help_text="Empty: acknowledgements are no longer required.")
    used_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.reference

    def clean(self) -> None:
        if self.action == Action.WINDOW:
            if not self.window_name:
                raise ValidationError({"window_name": "Say which window changes."})
            is_limited = self.product or self.report_kind
            if is_limited and self.window_name not in engine.SEND_WINDOWS:
                cause = "Only a send window can be limited to a product or a kind of report."
                raise ValidationError({"product" if self.product else "report_kind": cause})
            may_end = is_limited or self.window_name == WindowName.ACKNOWLEDGEMENT
            if self.window is None and not may_end:
                raise ValidationError({"window": "Give the new window."})
        elif self.action and not self.product:
            raise ValidationError({"product": f"Say which product to {self.action.lower()}."})
        elif self.action and (self.window_name or self.window or self.report_kind):
            raise ValidationError({"window_name": "Only a WINDOW amendment changes a window."})

    def as_engine(self) -> engine.Amendment:
        return engine.Amendment(
            id=self.reference,
            action=Action(self.action),
            effective=self.effective,
            product=self.product,
            window_name=WindowName(self.window_name) if self.window_name else None,
            window=engine_window(self.window),
            report_kind=self.report_kind,
        )
