from pathlib import Path

from django.conf import settings

from cxr_site.doctor import check
from reconcile.readers import reader_named


@check("Note reader", "Unset CXR_MODEL_DIR, or name a folder that `cxr evals train` made.")
def _note_reader() -> str:
    return f"model {reader_named('local').digest[:12]}"


@check("Feeds folder", "CXR_FEEDS_DIR must be a folder that cxr's account can read.")
def _feeds_folder() -> str:
    if not settings.CXR_FEEDS_DIR:
        return "not used"
    next(Path(settings.CXR_FEEDS_DIR).iterdir(), None)
    return f"{settings.CXR_FEEDS_DIR} can be read"
