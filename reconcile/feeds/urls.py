from django.urls import path

from reconcile.feeds import views
from reconcile.feeds.models import Feed

urlpatterns = [
    path("", views.feeds, name="settings_feeds"),
    path("new/sftp/", views.add, {"kind": Feed.Kind.SFTP}, name="settings_feed_sftp"),
    path("new/folder/", views.add, {"kind": Feed.Kind.FOLDER}, name="settings_feed_folder"),
    path("<int:feed_id>/", views.feed, name="settings_feed"),
    path("<int:feed_id>/change/", views.change, name="settings_feed_change"),
    path("<int:feed_id>/remove/", views.remove, name="settings_feed_remove"),
    path("<int:feed_id>/poll/", views.poll, name="settings_feed_poll"),
    path("files/<int:arrival_id>/check/", views.take_up, name="arrival_take_up"),
    path("files/<int:arrival_id>/leave-out/", views.leave_out, name="arrival_leave_out"),
]
