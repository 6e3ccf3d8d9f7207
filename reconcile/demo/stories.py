"""The demo's partners, and what goes wrong with each."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from agreements.contract.procedures import BASE, EXTENDED, Block
from agreements.contract.terms import Action, Window, WindowName
from agreements.models import Partner

OWN_RECORDS = (Block.OUTBOUND, Block.ACKS, Block.INBOUND, Block.LOG)

PRODUCTS = {
    "PRD-1100": ("Velorimab", ["Velorimab 150 mg solution for injection"]),
    "PRD-2200": ("Tessaprazine", ["Tessaprazine hydrochloride", "テサプラジン"]),
    "PRD-3300": ("Oxelantide", []),
    "PRD-4400": ("Brunafexor", ["BFX-204"]),
    "PRD-5500": ("Calidostat", []),
}
UNLICENSED_PRODUCT = "PRD-5500"


class Incident(Enum):
    SENT_LATE = auto()
    RECEIVED_LATE = auto()
    ACKNOWLEDGED_NEXT_CYCLE = auto()
    NEVER_ACKNOWLEDGED = auto()
    LOGGED_NEXT_CYCLE = auto()
    REJECTED_AND_RESENT = auto()
    SENT_TWICE = auto()
    NOT_LICENSED = auto()
    OTHER_DAY_0 = auto()
    NEVER_ARRIVED = auto()
    NEVER_SENT = auto()
    SLIP = auto()
    STRAY_ACKNOWLEDGEMENT = auto()
    NULLIFIED = auto()


class Ending(Enum):
    """How the latest cycle that is due stands today."""

    RUN = auto()
    AWAITED = auto()
    OVERDUE = auto()


@dataclass(frozen=True, slots=True, kw_only=True)
class Story:
    """Cycles are numbered backwards: 0 is the latest that has all its inputs."""

    code: str
    name: str
    case_prefix: str
    country: str
    volume: int  # cases each way in a cycle, roughly
    products: tuple[str, ...]
    terms: Mapping[str, Any] | None  # what differs from the usual; None: no agreement
    amendments: Mapping[int, Mapping[str, Any]] = field(default_factory=dict)
    incidents: Mapping[int, tuple[Incident, ...]] = field(default_factory=dict)
    listings: tuple[Block, ...] = ()
    procedure: str = EXTENDED
    cadence: str = Partner.Cadence.MONTHLY
    cycles: int = 12
    cycles_from_files: int = 0  # the latest ones; the others come as packs
    as_at_offset: int = 5
    ending: Ending = Ending.RUN

    @property
    def blocks(self) -> tuple[Block, ...]:
        return OWN_RECORDS + self.listings


STORIES = (
    Story(
        code="PTR-11",
        name="Alderwick Pharma",
        case_prefix="ALD-UK",
        country="GB",
        volume=18,
        cycles_from_files=4,
        products=("PRD-1100", "PRD-2200"),
        terms={
            "calendar": "GB-ENG",
            "fatal": Window(2),
            "serious": Window(4, business=True, cap=6),
            "acknowledgement": Window(2, business=True),
        },
        amendments={6: {"action": Action.ADD, "product": "PRD-3300"}},
        incidents={
            9: (Incident.ACKNOWLEDGED_NEXT_CYCLE,),
            7: (Incident.REJECTED_AND_RESENT,),
            5: (Incident.NULLIFIED,),
            2: (Incident.NEVER_ACKNOWLEDGED,),
            0: (Incident.SENT_LATE, Incident.SLIP, Incident.NULLIFIED, Incident.SENT_TWICE),
        },
    ),
    Story(
        code="PTR-14",
        name="Aobano Seiyaku (青葉野製薬)",
        case_prefix="JP-AOB",
        country="JP",
        volume=8,
        cycles_from_files=3,
        products=("PRD-2200",),
        terms={"calendar": "JP", "inbound_serious": Window(7), "inbound_countries": ("JP",)},
        listings=(Block.PARTNER_SENT, Block.PARTNER_RECEIVED),
        incidents={
            8: (Incident.OTHER_DAY_0,),
            4: (Incident.NEVER_ARRIVED,),
            0: (Incident.OTHER_DAY_0,),
        },
    ),
    Story(
        code="PTR-23",
        name="Brennholt Arzneimittel",
        case_prefix="DE-BRH",
        country="DE",
        volume=9,
        products=("PRD-1100", "PRD-4400"),
        terms={"products": ("PRD-1100", "PRD-4400", UNLICENSED_PRODUCT), "calendar": "DE-HE"},
        amendments={
            7: {"action": Action.WINDOW, "window_name": WindowName.LOGGING, "window": Window(5)},
            2: {"action": Action.REMOVE, "product": UNLICENSED_PRODUCT},
        },
        incidents={
            10: (Incident.LOGGED_NEXT_CYCLE,),
            5: (Incident.SLIP,),
            1: (Incident.NOT_LICENSED,),
        },
    ),
    Story(
        code="PTR-27",
        name="Corvane Therapeutics",
        case_prefix="US-CVN",
        country="US",
        volume=11,
        products=("PRD-3300", "PRD-4400"),
        terms={"calendar": "US", "fatal": Window(3)},
        listings=(Block.ELIGIBLE,),
        incidents={
            11: (Incident.RECEIVED_LATE,),
            8: (Incident.RECEIVED_LATE, Incident.RECEIVED_LATE, Incident.SENT_LATE),
            7: (Incident.RECEIVED_LATE, Incident.RECEIVED_LATE),
            6: (Incident.NEVER_SENT,),
            3: (Incident.RECEIVED_LATE,),
            0: (Incident.RECEIVED_LATE, Incident.RECEIVED_LATE),
        },
    ),
    Story(
        code="PTR-32",
        name="Laboratoires Sévaline",
        case_prefix="FR-SEV",
        country="FR",
        volume=7,
        products=("PRD-1100",),
        terms={},
        procedure=BASE,
        incidents={6: (Incident.SENT_LATE,), 3: (Incident.SENT_TWICE,)},
        ending=Ending.OVERDUE,
        cycles=11,
    ),
    Story(
        code="PTR-38",
        name="Nordvika Legemidler",
        case_prefix="NO-NDV",
        country="NO",
        volume=12,
        cycles_from_files=4,
        products=("PRD-2200", "PRD-3300"),
        terms={"calendar": "NO"},
        cadence=Partner.Cadence.QUARTERLY,
        cycles=4,
        incidents={0: (Incident.STRAY_ACKNOWLEDGEMENT,)},
    ),
    Story(
        code="PTR-41",
        name="Marlowe Bay Biologics",
        case_prefix="AU-MBB",
        country="AU",
        volume=6,
        products=("PRD-4400",),
        terms={"calendar": "AU-NSW"},
        incidents={4: (Incident.RECEIVED_LATE,)},
        ending=Ending.AWAITED,
        cycles=11,
    ),
    Story(
        code="PTR-52",
        name="Ipanera Farmacêutica",
        case_prefix="BR-IPA",
        country="BR",
        volume=4,
        products=("PRD-1100",),
        terms=None,
        cycles=2,
        cycles_from_files=2,
    ),
)
