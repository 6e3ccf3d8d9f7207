"""The ids of a small pack, and a way to read one note against them."""

from reconcile.engine.mentions import HeldIds, IdKind
from tests.builders import note

IDS = HeldIds(
    {
        IdKind.TRANSMISSION: [f"TX-{number}" for number in range(1, 41)],
        IdKind.ACKNOWLEDGEMENT: ["ACK-1", "ACK-2", "ACK-3"],
        IdKind.RECEIPT: ["RX-1", "RX-2"],
        IdKind.LOG_ROW: ["LG-1", "LG-2"],
        IdKind.AMENDMENT: ["AMD-01", "AMD-02"],
        IdKind.CASE: ["MAH-26-14123", "MAH-26-14124"],
        IdKind.PARTNER_CASE: ["PTR7-C-0001"],
        IdKind.LOCAL_CASE: ["LOC-501"],
        IdKind.PRODUCT: ["PRD-1100"],
    }
)

ACK_1_WITHDRAWN = [
    "Die Bestätigung ACK-1 wurde vom Partner zurückgenommen.",
    "L'accusé ACK-1 a été émis par erreur.",
    "ACK-1 anulado",
    "ACK-1は取り消されました。",
    "Hello team, a line from the partner: el acuse ACK-1 fue emitido por error.",
]


def read(reader, text):
    (reading,) = reader.read([note(text)], IDS)
    return reading
