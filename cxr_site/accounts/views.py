"""The account pages that allauth lacks, or that would say what is not so."""

from typing import Any, cast

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render

from cxr_site.accounts.models import User
from cxr_site.audit.sign_ins import record_for_user
from cxr_site.desk.forms import Guarded
from cxr_site.desk.pages import form_page, posted, to
from cxr_site.tenancy.access import View


class NameForm(Guarded, forms.Form):
    name = forms.CharField(label="Your full name", max_length=150)


@login_required
def name(request: HttpRequest) -> HttpResponseBase:
    user = cast(User, request.user)

    @transaction.atomic
    def save(typed: dict[str, Any]) -> str:
        before, user.name = {"name": user.name}, typed["name"]
        user.save(update_fields=["name"])
        record_for_user("user.renamed", user, before=before, after=typed)
        messages.success(request, f"From now on you sign as {user.name}.")
        return to("account_name")

    form = NameForm(posted(request), initial={"name": user.name})
    lead = "Signatures show it beside your address. Those that you have given stay as they are."
    return form_page(request, form, save, title="Your name", lead=lead)


def if_mail_is_sent(view: View) -> View:
    """With no mail server, a page that promises a mail says instead how to get a link."""

    def page(request: HttpRequest) -> HttpResponseBase:
        if request.method == "GET" and not settings.CXR_HAS_MAIL_SERVER:
            return render(request, "account/no_mail_server.html")
        return view(request)

    return page
