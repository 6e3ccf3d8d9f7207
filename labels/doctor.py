from cxr_site.doctor import AdviceError, check
from labels.model.files import NAME, cache_folder


@check("Label model")
def _label_model() -> str:
    if not (folder := cache_folder() / NAME).is_dir():
        raise AdviceError(
            "The first label check downloads it. With no network, set CXR_LABEL_MODEL_DIR."
        )
    return f"in {folder}"
