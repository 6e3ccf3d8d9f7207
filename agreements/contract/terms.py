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


@dataclass(frozen=True, slots=True)
class Window:
    days: int
    business: bool = False
    cap: int | None = None  # calendar days; only business days have one

    def __str__(self) -> str:
        kind = "business" if self.business else "calendar"
        cap = "" if self.cap is None else f", at most {self.cap} calendar days"
        return f"{self.days} {kind} day{'' if self.days == 1 else 's'}{cap}"


class Action(StrEnum):
    ADD = "ADD"
    REMOVE = "REMOVE"
    WINDOW = "WINDOW"


@dataclass(frozen=True, slots=True)
class Amendment:
    """ADD and REMOVE name a product. WINDOW names a window; None makes it not required."""

    id: str
    action: Action
    effective: date
    product: str = ""
    window_name: WindowName | None = None
    window: Window | None = None

    def __str__(self) -> str:
        change = self.product or f"{self.window_name}  {self.window or 'not required'}"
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

    def window(self, name: WindowName) -> Window | None:
        window: Window | None = getattr(self, name.name.lower())
        return window


@dataclass(frozen=True, slots=True)
class OnFile:
    """What is on file for the partner. Where the pack prints something else, a person decides."""

    procedure: str
    terms: Terms | None  # None: only the procedure is compared
