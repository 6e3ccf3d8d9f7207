"""Headings that are not listed whole, but are made of nothing but a language's known words.

"Date de transmission au titulaire" is a date, a sending and a partner. One unknown word, as in
"Date de transmission à l'ANSM", leaves a heading unknown.
"""

from reconcile.formats.vocabulary import ideas_in

_LONGEST = 80
_ABOUT = "case report"
# A kind, the ideas that it needs, and those that it may have besides. The first that fits holds.
_KINDS = [
    (kind, frozenset(needed.split()), frozenset(f"{needed} {more}".split()))
    for kind, needed, more in (
        ("first_receipt", "date first received", _ABOUT),
        ("first_receipt", "first aware", f"date received {_ABOUT}"),
        ("rarer_day0", "aware", f"date latest received our {_ABOUT}"),
        ("rarer_day0", "date latest received", _ABOUT),
        ("other_sent", "date sent", f"partner your {_ABOUT}"),
        ("other_sent", "sent partner", ""),
        ("other_sent", "date report partner", "case"),
        ("other_sent", "date report your", "case"),
        ("other_received", "date received", f"our {_ABOUT}"),
        ("acknowledged", "date ack", f"received partner {_ABOUT}"),
        ("rarer_logged", "date logged", _ABOUT),
        ("worldwide_id", "number worldwide", _ABOUT),
        # With no word for a case, "Code partenaire" is the partner's own code.
        *(("our_case", f"number our {noun}", _ABOUT) for noun in _ABOUT.split()),
        *(("your_case", f"number your {noun}", _ABOUT) for noun in _ABOUT.split()),
        *(("their_case", f"number partner {noun}", _ABOUT) for noun in _ABOUT.split()),
        ("own_case", "number our", ""),
        ("your_case", "number your", ""),
        ("other_ack_status", "status ack", f"received partner {_ABOUT}"),
        ("import_status", "status logged", _ABOUT),
        ("other_case", "number case", "report"),
        ("rarer_case", "number report", ""),
        ("other_version", "first follow_up", f"type {_ABOUT}"),
        ("other_version", "version", f"number {_ABOUT}"),
        ("rarer_version", "follow_up number", _ABOUT),
        ("other_product", "product suspect", "name our"),
        ("rarer_product", "product", "name our"),
        ("criteria", "criteria serious", _ABOUT),
        ("event_seriousness", "serious reaction", "type"),
        ("other_seriousness", "serious", f"type {_ABOUT}"),
    )
]


def kind_of_phrase(heading: str) -> str:
    ideas = ideas_in(heading) if len(heading) <= _LONGEST else frozenset()
    return next((kind for kind, least, most in _KINDS if least <= ideas <= most), "")


def numbers_follow_ups(heading: str) -> bool:
    """Under "N° de suivi", 1 is the first follow-up and not the initial report."""
    ideas = ideas_in(heading) if len(heading) <= _LONGEST else frozenset()
    return ideas - {"number", "report"} == {"follow_up"}
