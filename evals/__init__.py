import cxr_site  # noqa: F401  (it keeps the import paths of earlier releases working)
