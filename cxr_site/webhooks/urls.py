from django.urls import path

from cxr_site.webhooks import views

urlpatterns = [
    path("", views.webhooks, name="settings_webhooks"),
    path("<int:webhook_id>/", views.webhook, name="settings_webhook"),
    path("<int:webhook_id>/change/", views.change, name="settings_webhook_change"),
    path("<int:webhook_id>/test/", views.send_test, name="settings_webhook_test"),
    path("<int:webhook_id>/remove/", views.remove, name="settings_webhook_remove"),
    path("deliveries/<int:delivery_id>/", views.delivery, name="settings_delivery"),
]
