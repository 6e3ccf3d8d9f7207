from django.urls import path

from cxr_site.audit import views

urlpatterns = [
    path("", views.audit, name="audit"),
    path("<int:event_id>/", views.audit_event, name="audit_event"),
    path("check/", views.audit_check, name="audit_check"),
    path("chain/", views.audit_chain, name="audit_chain"),
]
