from cxr_site.doctor import check
from reconcile.readers import reader_named


@check("Note reader", "Unset CXR_MODEL_DIR, or name a folder that `cxr evals train` made.")
def _note_reader() -> str:
    return f"model {reader_named('local').digest[:12]}"
