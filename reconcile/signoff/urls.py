from django.urls import path

from reconcile.signoff import overview, views

urlpatterns = [
    path("sign-offs/", overview.sign_offs, name="sign_offs"),
    path("cycles/<int:cycle_id>/submit/", views.submit, name="cycle_submit"),
    path("submissions/<int:submission_id>/sign/", views.sign, name="submission_sign"),
    path("submissions/<int:submission_id>/withdraw/", views.withdraw, name="submission_withdraw"),
    path("signatures/<int:signature_id>/reopen/", views.reopen, name="signature_reopen"),
    path("records/<int:record_id>/", views.record, name="signed_record"),
    path("records/keys/", views.public_keys, name="public_keys"),
]
