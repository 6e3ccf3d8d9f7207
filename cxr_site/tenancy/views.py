"""Choosing a tenant, and joining one."""

from typing import Any

from allauth.account.utils import perform_login
from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.password_validation import validate_password
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from cxr_site.accounts.models import User
from cxr_site.tenancy.invitations import accept_invitation, find_invitation
from cxr_site.tenancy.middleware import choose_tenant, own_tenant
from cxr_site.tenancy.models import Invitation
from cxr_site.tenancy.scope import tenant_scope, tenant_transaction


class NewAccountForm(forms.Form):
    name = forms.CharField(label="Your full name", max_length=150)
    password = forms.CharField(
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="At least 12 characters.",
    )
    password_again = forms.CharField(
        strip=False, widget=forms.PasswordInput({"autocomplete": "new-password"})
    )

    def __init__(self, email: str, data: Any) -> None:
        super().__init__(data)
        self.email = email

    def clean_password(self) -> str:
        password: str = self.cleaned_data["password"]
        validate_password(password, User(email=self.email))
        if password != self.data.get("password_again"):
            raise ValidationError("The two passwords differ.")
        return password


@login_required
@require_POST
def switch_tenant(request: HttpRequest) -> HttpResponse:
    choose_tenant(request, own_tenant(request, request.POST.get("tenant")))
    return redirect(settings.LOGIN_REDIRECT_URL)


@never_cache
@sensitive_post_parameters()
def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = find_invitation(secret)
    if invitation is None:
        return render(request, "tenancy/invitation.html", status=404)
    if request.user.is_authenticated and request.user.email != invitation.email:
        context = {"invitation": invitation, "wrong_user": True}
        return render(request, "tenancy/invitation.html", context, status=403)
    # The link alone never opens an account that exists: its holder must sign in as usual.
    if request.user.is_anonymous and User.objects.filter(email=invitation.email).exists():
        messages.info(request, f"Sign in as {invitation.email} to join {invitation.tenant}.")
        return redirect_to_login(request.path)

    data = request.POST if request.method == "POST" else None
    form = NewAccountForm(invitation.email, data) if request.user.is_anonymous else forms.Form(data)
    if form.is_valid():
        try:
            return _accept(request, invitation, form.cleaned_data)
        except ValidationError as error:
            form.add_error(None, error.messages[0])
    return render(request, "tenancy/invitation.html", {"invitation": invitation, "form": form})


def _accept(request: HttpRequest, invitation: Invitation, account: dict[str, str]) -> HttpResponse:
    with tenant_scope(invitation.tenant), tenant_transaction():
        if request.user.is_authenticated:
            user = request.user
        else:
            user = User.objects.create_user(
                invitation.email, account["password"], name=account["name"]
            )
        accept_invitation(invitation, user)
    response: HttpResponse = redirect(settings.LOGIN_REDIRECT_URL)
    if request.user.is_anonymous:
        response = perform_login(request, user)
    choose_tenant(request, invitation.tenant)
    return response
