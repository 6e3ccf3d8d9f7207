from agreements.models.partners import (
    ClosedDay,
    Partner,
    Product,
    code_field,
    our_own_records,
    start_of_this_month,
)
from agreements.models.versions import (
    AMENDMENT_FIELDS,
    LIST_FIELDS,
    TERM_FIELDS,
    WINDOW_FIELDS,
    AgreementVersion,
    AgreementVersionQuerySet,
    Amendment,
    engine_window,
    stored_window,
    window_field,
)

__all__ = [
    "AMENDMENT_FIELDS",
    "LIST_FIELDS",
    "TERM_FIELDS",
    "WINDOW_FIELDS",
    "AgreementVersion",
    "AgreementVersionQuerySet",
    "Amendment",
    "ClosedDay",
    "Partner",
    "Product",
    "code_field",
    "engine_window",
    "our_own_records",
    "start_of_this_month",
    "stored_window",
    "window_field",
]
