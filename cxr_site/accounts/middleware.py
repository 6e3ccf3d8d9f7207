import logging
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

logger = logging.getLogger(__name__)


class ProviderFailureMiddleware(MiddlewareMixin):
    """allauth does not expect an identity provider's description of itself to fail, or be odd."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        route = request.resolver_match.view_name if request.resolver_match else ""
        is_providers = isinstance(error, OSError | LookupError | ValueError | TypeError)
        if not (route.startswith("openid_connect_") and is_providers):
            return None
        logger.error("The identity provider did not answer rightly: %s. Run cxr doctor.", error)
        return render(request, "account/provider_down.html", status=HTTPStatus.BAD_GATEWAY)
