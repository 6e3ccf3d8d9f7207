"""Two documents side by side. They share one table, so they scroll together."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from html import escape  # Django's wrapper of it takes several times as long
from typing import Any

from django.contrib import messages
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.utils.safestring import SafeString, mark_safe

from cxr_site.desk.pages import posted, refusals_on
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.roles import Role
from labels.exports import statement
from labels.forms import NewFlagForm
from labels.models import ComparedPair, LabelFlag, Triage
from labels.services import review
from labels.views.frame import flag_badge, get_medicine, marked, medicine_page

_ROWS_AROUND = 30
_SIDES = ("source", "target")
Entry = tuple[int | None, str, bool]  # see `side_by_side.layout`


class _Page:
    """Built here because a template takes ten times as long over a long document."""

    def __init__(
        self,
        pair: ComparedPair,
        focus: LabelFlag | None = None,
        chosen: dict[str, Any] | None = None,
    ) -> None:
        layout = pair.layout.read_json()
        self.rows: list[list[list[Entry]]] = layout["rows"]
        self._languages, self._focus, self._chosen = layout["languages"], focus, chosen
        self._flags: dict[tuple[int, int], list[LabelFlag]] = defaultdict(list)
        own = pair.medicine.flags.raised().filter(
            source__name=pair.source, target__name=pair.target
        )
        self._headings: dict[tuple[int, str], LabelFlag] = {}
        gravity = Triage.values.index
        for flag in sorted(own, key=lambda each: (each != focus, gravity(each.standing))):
            for side, facts in enumerate((flag.source, flag.target)):
                self._flags[side, facts["passage"]].append(flag)
                if facts["quote"] and facts["passage"] is None:
                    self._headings.setdefault((side, facts["section"]), flag)

    def row_of(self, flag: LabelFlag) -> int:
        """Where its passage is, or else its section's heading."""
        sides = list(enumerate(flag.sides))[::-1]
        for side, facts in sides:
            for at, row in enumerate(self.rows if facts.passage is not None else ()):
                if any(index == facts.passage for index, _, _ in row[side]):
                    return at
        for side, facts in sides:
            for at, row in enumerate(self.rows if facts.section else ()):
                headings = (text for index, text, _ in row[side] if index is None)
                if any(f"{text} ".startswith(f"{facts.section} ") for text in headings):
                    return at
        return 0

    def html(self, numbers: Iterable[int], here: int | None = None) -> SafeString:
        rows = []
        for at in numbers:
            cells = "".join(self._cell(side, each) for side, each in enumerate(self.rows[at]))
            rows.append(f'<tr id="here">{cells}</tr>' if at == here else f"<tr>{cells}</tr>")
        return mark_safe("\n".join(rows))

    def _cell(self, side: int, entries: Sequence[Entry]) -> str:
        parts = "".join(self._entry(side, *entry) for entry in entries)
        return f'<td lang="{escape(self._languages[side])}">{parts}</td>'

    def _entry(self, side: int, index: int | None, text: str, is_compared: bool) -> str:
        if index is None:
            note = "" if is_compared else ' <span class="badge plain">Not compared</span>'
            css = "section"
            if flag := self._headings.get((side, text.partition(" ")[0])):
                css, note = f"section {self._style(flag)}", _link(flag) if side else ""
            return f'<p class="{css}">{escape(text)}{note}</p>' if text or note else ""
        css, words = "" if is_compared else "uncompared", escape(text)
        if flags := self._flags.get((side, index)):
            css = self._style(flags[0])
            # A flag is named once: on the label's side, unless that lacks the passage.
            named = (each for each in flags if side or each.target["passage"] is None)
            words = "".join([marked(flags[0].sides[side]), *map(_link, named)])
        if self._chosen is not None:
            name = _SIDES[side]
            is_checked = " checked" * (self._chosen.get(name) == str(index))
            radio = f'<input type="radio" name="{name}" value="{index}"{is_checked}>'
            return f'<label class="{css}">{radio} {words}</label>'
        return f'<p class="{css}">{words}</p>' if css else f"<p>{words}</p>"

    def _style(self, flag: LabelFlag) -> str:
        return f"flagged {statement.flag_tone(flag)}{' focus' * (flag == self._focus)}"


def _link(flag: LabelFlag) -> str:
    return f' <a href="{flag.get_absolute_url()}">{flag_badge(flag)}</a>'


def around(pair: ComparedPair, flag: LabelFlag) -> SafeString:
    page = _Page(pair, flag)
    at = page.row_of(flag)
    return page.html(range(len(page.rows))[max(at - _ROWS_AROUND, 0) : at + _ROWS_AROUND], at)


@role_required(Role.VIEWER, to_change=Role.ANALYST)
def pair(request: TenantRequest, compared_pair_id: int) -> HttpResponseBase:
    found = get_object_or_404(ComparedPair, pk=compared_pair_id)
    medicine = get_medicine(found.medicine_id)
    form = NewFlagForm(posted(request), initial={"check": medicine.current_check_id})
    if form.is_valid():
        with refusals_on(form):
            added = review.add_flag(found, by=request.actor, **form.cleaned_data)
            messages.success(request, "Added, as an error.")
            return redirect(added)
    is_adding = form.is_bound or ("add" in request.GET and request.actor.role >= Role.ANALYST)
    raised = medicine.flags.raised()
    wanted = request.GET.get("flag", "")
    focus = raised.filter(pk=wanted).first() if wanted.isdecimal() and len(wanted) < 18 else None
    page = _Page(found, focus, request.POST.dict() if is_adding else None)
    gaps = raised.filter(type="not_compared", target__name__in=[found.source, found.target])
    return medicine_page(
        request,
        medicine,
        "pair",
        pair=found,
        pairs=medicine.pairs.all(),
        rows=page.html(range(len(page.rows)), page.row_of(focus) if focus else None),
        gaps=[(gap, flag_badge(gap)) for gap in gaps.filter(triage=Triage.UNCLEAR)],
        form=form if is_adding else None,
    )
