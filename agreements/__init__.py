"""Partners, products and agreement versions, and the engine's Terms that they add up to."""

import cxr_site  # noqa: F401  (it keeps the import paths of earlier releases working)
