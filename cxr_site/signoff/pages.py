"""The sign-off panel on a subject's page, and the page of each step."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Generic

from django.contrib import messages
from django.db.models import QuerySet
from django.forms import Form
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import URLPattern, path
from django.utils.decorators import method_decorator
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_safe

from cxr_site import signing
from cxr_site.audit import signed_heads
from cxr_site.desk.forms import ReasonForm
from cxr_site.desk.pages import form_page, posted, to
from cxr_site.exports.downloads import download
from cxr_site.public_keys import to_pem
from cxr_site.signoff.forms import SignForm
from cxr_site.signoff.steps import S, SignOff, Status, download_record
from cxr_site.tenancy.access import TenantRequest, has_role, role_required
from cxr_site.tenancy.roles import Role

_kinds: list["SignOffPages[Any]"] = []


@dataclass(frozen=True, slots=True)
class Awaiting:
    title: str
    url: str
    state: str
    why: str
    action: str = ""
    action_url: str = ""


class SignOffPages(ABC, Generic[S]):
    """Include `urls()` in the app's routes, and call `register()` from its `ready`."""

    sign_off: SignOff[S]
    url_prefix: ClassVar[str] = ""  # before each route's name
    step_template: ClassVar[str] = "signoff/step.html"

    @abstractmethod
    def title(self, subject: Any) -> str: ...

    @abstractmethod
    def url(self, subject: Any) -> str: ...

    @abstractmethod
    def latest_unsigned(self) -> Iterable[S]:
        """Each subject's latest submission, where that has no signature."""

    def register(self) -> None:
        _kinds.append(self)
        signed_heads.add_source(self.sign_off.signed_heads)

    def urls(self) -> list[URLPattern]:
        routes: dict[str, tuple[str, Callable[..., HttpResponseBase]]] = {
            "submission_sign": ("submissions/<int:submission_id>/sign/", self.sign),
            "submission_withdraw": ("submissions/<int:submission_id>/withdraw/", self.withdraw),
            "signature_reopen": ("signatures/<int:signature_id>/reopen/", self.reopen),
            "signed_record": ("records/<int:record_id>/", self.record),
        }
        return [path(*route, name=self.url_prefix + name) for name, route in routes.items()]

    def panel(
        self, request: TenantRequest, submissions: QuerySet[S], obstacles: Callable[[], list[str]]
    ) -> dict[str, Any]:
        """For signoff/panel.html, with `submit_url`, `audit_url`, `ready` and `changes`."""
        earlier = list(submissions.select_related("signature__record"))
        context: dict[str, Any] = {"kind": self.sign_off, "prefix": self.url_prefix}
        if earlier and earlier[0].status == Status.SIGNED:
            return context | {"signed": earlier[0], "earlier": earlier[1:]}
        if earlier and earlier[0].status == Status.WAITING:
            waiting = context["waiting"] = earlier.pop(0)
            context["is_own"] = self.sign_off.has_submitted(request.user, waiting)
        return context | {"obstacles": obstacles(), "earlier": earlier}

    def awaiting(self, request: TenantRequest) -> Iterator[Awaiting]:
        for each in self.latest_unsigned():
            subject = self.title(each.subject), self.url(each.subject)
            if each.status == Status.WAITING:
                is_mine = has_role(request, Role.APPROVER) and not self.sign_off.has_submitted(
                    request.user, each
                )
                sign = ("Sign", to(f"{self.url_prefix}submission_sign", each.pk)) if is_mine else ()
                yield Awaiting(*subject, each.status.label, f"Submitted by {each.name}", *sign)
            elif (back := getattr(each, "withdrawal", None)) and back.user_id != each.user_id:
                yield Awaiting(*subject, back.label, f"{back.name}: {back.reason}")
            elif each.status == Status.LAPSED:
                yield Awaiting(*subject, "Submit again", "It changed before anyone signed it")

    @method_decorator([sensitive_post_parameters("password", "code"), role_required(Role.APPROVER)])
    def sign(self, request: TenantRequest, submission_id: int) -> HttpResponseBase:
        kind = self.sign_off
        submission = get_object_or_404(kind.submissions(), pk=submission_id)
        kind.require_another(request.user, submission)
        return self.step_page(
            request,
            submission,
            SignForm(request.user, posted(request)),
            lambda data: kind.sign(submission, by=request.actor, **data),
            f"Signed. The {kind.noun} is now frozen.",
            title="Sign",
            lead=f"Signing freezes the {kind.noun}.",
            meaning=kind.signature_meaning,
        )

    @method_decorator(role_required(Role.ANALYST))
    def withdraw(self, request: TenantRequest, submission_id: int) -> HttpResponseBase:
        submission = get_object_or_404(self.sign_off.submissions(), pk=submission_id)
        is_own = submission.user == request.user
        return self.step_page(
            request,
            submission,
            ReasonForm(posted(request)),
            lambda data: self.sign_off.withdraw(submission, by=request.actor, **data),
            f"The submission has been {'withdrawn' if is_own else 'sent back'}.",
            title="Withdraw the submission" if is_own else "Send back the submission",
            button="Withdraw" if is_own else "Send back",
        )

    @method_decorator(role_required(Role.APPROVER))
    def reopen(self, request: TenantRequest, signature_id: int) -> HttpResponseBase:
        kind = self.sign_off
        signature = get_object_or_404(kind.step("signature"), pk=signature_id)
        return self.step_page(
            request,
            signature.submission,
            ReasonForm(posted(request)),
            lambda data: kind.reopen(signature, by=request.actor, **data),
            "Reopened. The earlier signature is kept.",
            title="Reopen",
            lead=f"The signature and its record are kept. The {kind.noun} must be signed again.",
        )

    @method_decorator([role_required(Role.VIEWER), require_safe])
    def record(self, request: TenantRequest, record_id: int) -> HttpResponseBase:
        found = get_object_or_404(self.sign_off.step("signature", "record"), pk=record_id)
        return download(download_record(found, by=request.actor), found.name)

    def step_page(
        self,
        request: TenantRequest,
        submission: S,
        form: Form,
        step: Callable[[dict[str, Any]], object],
        done: str,
        **context: Any,
    ) -> HttpResponseBase:
        """The submission is unsaved on the page that makes it."""
        back = self.url(submission.subject)

        def act(data: dict[str, Any]) -> str:
            step(data)
            messages.success(request, done)
            return back

        page = {"back": back, "back_label": self.title(submission.subject), "kind": self.sign_off}
        page |= {"submission": submission, "button": context["title"]}
        return form_page(request, form, act, self.step_template, **page | context)


def awaiting(request: TenantRequest) -> list[Awaiting]:
    """Sign-offs of every kind that wait for an approver, or for their submitter."""
    return [each for kind in _kinds for each in kind.awaiting(request)]


@role_required(Role.VIEWER)
@require_safe
def public_keys(request: TenantRequest) -> HttpResponseBase:
    signing.signing_key()  # the first is made on first use
    return download(b"".join(map(to_pem, signing.public_keys())), "cxr-public-keys.pem")
