from django.urls import path

from cxr_site.signoff.pages import public_keys
from reconcile.signoff import overview, views

urlpatterns = [
    path("sign-offs/", overview.sign_offs, name="sign_offs"),
    path("cycles/<int:cycle_id>/submit/", views.submit, name="cycle_submit"),
    *views.pages.urls(),
    path("records/keys/", public_keys, name="public_keys"),
]
