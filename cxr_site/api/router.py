"""The one router. Each app adds to it in its own `api/resources.py`."""

from rest_framework.routers import DefaultRouter

router = DefaultRouter()
router.include_format_suffixes = False
