from django.urls import path

from cxr_site.desk.tenant_settings import api_keys, general, members

urlpatterns = [
    path("", general.general, name="settings"),
    path("members/", members.members, name="settings_members"),
    path("members/<int:membership_id>/", members.member, name="settings_member"),
    path("members/<int:membership_id>/remove/", members.remove, name="settings_member_remove"),
    path(
        "invitations/<int:invitation_id>/revoke/",
        members.revoke_invitation,
        name="settings_invitation_revoke",
    ),
    path("keys/", api_keys.api_keys, name="settings_api_keys"),
    path("keys/<int:apikey_id>/revoke/", api_keys.revoke, name="settings_api_key_revoke"),
]
