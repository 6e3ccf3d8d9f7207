"""allauth's pages, less those for changing an address.

An address says whom an invitation or a signature belongs to, so nobody may pick their own.
"""

from allauth.account.urls import urlpatterns as account_patterns
from allauth.account.views import password_reset, password_reset_done
from allauth.urls import build_provider_urlpatterns
from django.contrib.auth.decorators import login_required
from django.urls import include, path
from django.views.generic import RedirectView

from cxr_site.accounts import views

LEFT_OUT = {
    *("account_email", "account_confirm_email", "account_email_verification_sent"),
    *("account_set_password", "account_reset_password", "account_reset_password_done"),
}

# A first password comes by a link too. Else whoever found a session open could set one, and sign.
set_password = login_required(RedirectView.as_view(pattern_name="account_reset_password"))

urlpatterns = [
    *(pattern for pattern in account_patterns if pattern.name not in LEFT_OUT),
    path("name/", views.name, name="account_name"),
    path("password/reset/", views.if_mail_is_sent(password_reset), name="account_reset_password"),
    path(
        "password/reset/done/",
        views.if_mail_is_sent(password_reset_done),
        name="account_reset_password_done",
    ),
    path("password/set/", set_password, name="account_set_password"),
    path("2fa/", include("allauth.mfa.urls")),
    path("sso/", include("allauth.socialaccount.urls")),
    *build_provider_urlpatterns(),
]
