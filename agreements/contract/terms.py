"""What an exchange agreement says."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

MAX_WINDOW_DAYS = 3650


class WindowName(StrEnum):
    SERIOUS = "serious"
    NON_SERIOUS = "non-serious"
    FATAL = "fatal"
    INBOUND_SERIOUS = "inbound serious"
    INBOUND_NON_SERIOUS = "inbound non-serious"
    INBOUND_FATAL = "inbound fatal"
    ACKNOWLEDGEMENT = "acknowledgement"
    LOGGING = "intake logging"


class ReportKind(StrEnum):
    STUDY = "study"
    SPONTANEOUS = "spontaneous"
    LITERATURE = "literature"
    PREGNANCY = "pregnancy"


SEND_WINDOWS = tuple(
    name for name in WindowName if name not in (WindowName.ACKNOWLEDGEMENT, WindowName.LOGGING)
)
MONTHS_IN = {"month": 1, "quarter": 3}


@dataclass(frozen=True, slots=True)
class Window:
    days: int
    business: bool = False
    cap: int | None = None  # calendar days; only business days have one
    following: str = ""  # "month" or "quarter": the window ends on day `days` of the next one

    def __str__(self) -> str:
        if self.following:
            return f"by day {self.days} of the following {self.following}"
        kind = "business" if self.business else "calendar"
        cap = "" if self.cap is None else f", at most {self.cap} calendar days"
        return f"{self.days} {kind} day{'' if self.days == 1 else 's'}{cap}"


@dataclass(frozen=True, slots=True)
class LimitedWindow:
    """A send window for one kind of report, one product, or both (E-14)."""

    name: WindowName
    window: Window
    report_kind: str = ""
    product: str = ""

    @property
    def label(self) -> str:
        return window_label(self.name, self.report_kind, self.product)

    def __str__(self) -> str:
        return f"{self.label}: {self.window}"


def window_label(name: str, report_kind: str = "", product: str = "") -> str:
    """Such as "serious for study reports of PRD-1"."""
    reports = report_kind and f"{report_kind} reports"
    return " for ".join(filter(None, [name, " of ".join(filter(None, [reports, product]))]))


class Action(StrEnum):
    ADD = "ADD"
    REMOVE = "REMOVE"
    WINDOW = "WINDOW"


@dataclass(frozen=True, slots=True)
class Amendment:
    """One change. An amendment that makes several is several of these, with one id.

    ADD and REMOVE name a product. WINDOW names a window, which a product or a kind of report
    may limit; None makes it not required.
    """

    id: str
    action: Action
    effective: date
    product: str = ""
    window_name: WindowName | None = None
    window: Window | None = None
    report_kind: str = ""

    @property
    def subject(self) -> str:
        """The product or the window that it changes."""
        if self.window_name:
            return window_label(self.window_name, self.report_kind, self.product)
        return self.product

    def __str__(self) -> str:
        change = self.subject + (f"  {self.window or 'not required'}" if self.window_name else "")
        return f"{self.id}  {self.action}  {change}  effective {self.effective}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Terms:
    """One version of an agreement. Each window is the field that `WindowName` spells."""

    agreement: str
    version: str = ""
    effective: date | None = None
    products: tuple[str, ...]
    serious: Window
    non_serious: Window
    acknowledgement: Window | None  # None: not required
    logging: Window
    fatal: Window | None = None
    inbound_serious: Window | None = None
    inbound_non_serious: Window | None = None
    inbound_fatal: Window | None = None
    formats: tuple[str, ...] = ()
    amendments: tuple[Amendment, ...] = ()
    calendar: str = ""  # a country, with a subdivision if need be: "JP", "GB-ENG"
    outbound_countries: tuple[str, ...] = ()  # none: every country
    inbound_countries: tuple[str, ...] = ()
    limited_windows: tuple[LimitedWindow, ...] = ()

    @property
    def named_products(self) -> tuple[str, ...]:
        """Those on schedule A, and those that an amendment adds or removes."""
        changed = (each.product for each in self.amendments if not each.window_name)
        return (*self.products, *changed)

    def window(self, name: WindowName) -> Window | None:
        window: Window | None = getattr(self, name.name.lower())
        return window


@dataclass(frozen=True, slots=True)
class OnFile:
    """What is on file for the partner. Where the pack prints something else, a person decides."""

    procedure: str
    terms: Terms | None  # None: only the procedure is compared
