from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from cxr_site.desk.badges import badge
from cxr_site.desk.forms import OptionalReasonForm
from cxr_site.desk.pages import posted, refusals_on, render_page
from cxr_site.desk.tables import Column, Table
from cxr_site.desk.tenant_settings.confirming import confirm
from cxr_site.desk.tenant_settings.forms import ROLES, InvitationForm, RemovalForm, RoleForm
from cxr_site.desk.tenant_settings.links import action_column
from cxr_site.desk.tenant_settings.tabs import render_tab
from cxr_site.desk.wording import listed
from cxr_site.tenancy import invitations
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.credentials import made_by
from cxr_site.tenancy.members import change_role, remove_member
from cxr_site.tenancy.models import ApiKey, Invitation, Membership
from cxr_site.tenancy.roles import Role

_ROLE = Column("Role", lambda row: row.get_role_display())
_MEMBERS = (
    Column("E-mail address", "user.email", sort="user__email"),
    Column("Name", "user.name", minor=True),
    _ROLE,
    Column("Joined", "created_at", sort="created_at", kind="date", minor=True),
    action_column("Change", "settings_member"),
)
_INVITATIONS = (
    Column("E-mail address", "email"),
    _ROLE,
    Column("Status", "status", html=lambda row: badge(row.status), minor=True),
    Column("Expires", "expires_at", kind="date", minor=True),
    action_column("Revoke", "settings_invitation_revoke", lambda row: row.status == "active"),
)


@role_required(Role.OWNER)
def members(request: TenantRequest) -> HttpResponseBase:
    form = InvitationForm(posted(request))
    invitation = link = None
    if form.is_valid():
        with refusals_on(form):
            invitation, link = invitations.invite(by=request.actor, **form.cleaned_data)
            if link is None:
                messages.success(request, f"An invitation has been sent to {invitation}.")
                return redirect("settings_members")
            form = InvitationForm()  # no redirect: the link is a secret, so it is kept nowhere
    everyone = Membership.objects.select_related("user").order_by("user__email")
    waiting = Invitation.objects.filter(accepted_at=None, revoked_at=None).order_by("-pk")
    context = {
        "form": form,
        "invitation": invitation,
        "link": link and _as_reached(request, link),
        "roles": ROLES,
        "members": Table("Members", _MEMBERS, everyone),
        "invitations": Table(
            "Invitations", _INVITATIONS, waiting, "None is waiting.", prefix="invitations_"
        ),
    }
    return render_tab(request, "settings/members.html", context)


@role_required(Role.OWNER)
def member(request: TenantRequest, membership_id: int) -> HttpResponseBase:
    membership = get_object_or_404(Membership, pk=membership_id)
    form = RoleForm(posted(request), initial={"role": membership.role})
    if form.is_valid():
        with refusals_on(form):
            if form.cleaned_data["role"] == membership.role:
                raise ValidationError({"role": "That is their role already."})
            change_role(membership, by=request.actor, **form.cleaned_data)
            messages.success(request, f"{membership} now has the {membership.role} role.")
            return redirect(_afterwards(request, membership))
    context = {
        "title": str(membership),
        "form": form,
        "back": reverse("settings_members"),
        "back_label": "Members",
        "removal": reverse("settings_member_remove", args=[membership.pk]),
        "removal_label": "Remove this member",
    }
    return render_page(request, "settings/change.html", context)


@role_required(Role.OWNER)
def remove(request: TenantRequest, membership_id: int) -> HttpResponseBase:
    membership = get_object_or_404(Membership, pk=membership_id)
    consequences = [
        "They lose their access at once, and work assigned to them has no owner.",
        "What they did stays on the record.",
    ]
    if invited := [*map(str, made_by(membership.user, Invitation))]:
        consequences.append(f"Their invitations to {listed(invited)} are revoked.")
    if keys := [*map(str, made_by(membership.user, ApiKey))]:
        consequences.append(f"The API keys that they made stop working: {listed(keys)}.")
    return confirm(
        request,
        remove_member,
        membership,
        verb="Remove",
        consequence=" ".join(consequences),
        asking=RemovalForm if keys else OptionalReasonForm,
        done="is no longer a member",
        back=_afterwards(request, membership),
    )


@role_required(Role.OWNER)
def revoke_invitation(request: TenantRequest, invitation_id: int) -> HttpResponseBase:
    return confirm(
        request,
        invitations.revoke_invitation,
        get_object_or_404(Invitation, pk=invitation_id, accepted_at=None),
        verb="Revoke",
        consequence="The link in their invitation stops working.",
        done="is no longer invited",
        back="settings_members",
    )


def _as_reached(request: TenantRequest, link: str) -> str:
    """With no address configured, the one that the owner is using is the best guess."""
    return link if settings.CXR_URL else request.build_absolute_uri(urlsplit(link).path)


def _afterwards(request: TenantRequest, membership: Membership) -> str:
    """An owner who steps down can no longer see the members."""
    return "settings" if membership.user_id == request.user.pk else "settings_members"
