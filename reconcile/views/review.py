"""Review: one item at a time, with the outcome of each choice."""

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Q
from django.http import HttpResponseBase
from django.shortcuts import redirect

from agreements.models import Product
from agreements.on_file import known_products
from agreements.services.products import name_product
from cxr_site.desk.pages import posted, refusals_on, render_page, to
from cxr_site.tenancy.access import TenantRequest, role_required
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from reconcile.engine.references import same_case, search_keys
from reconcile.forms.review import OUR_PRODUCT, DecisionForm
from reconcile.models import Cycle, ReviewEntry, Run, RunNote, RunRow
from reconcile.services.review.binding import LAPSED, NOTE, PRODUCT
from reconcile.services.review.decisions import decide, undecided
from reconcile.services.review.listing import Stated, as_stated_by
from reconcile.services.review.same_case import declare_same_case, near_misses
from reconcile.services.runs.freshness import why_out_of_date
from reconcile.views import review_words, row_tables
from reconcile.views.cycle import get_cycle
from reconcile.views.notes import marked

MOST_ROWS = 20

_WITH_NO_PAIR = ("stray", "never-sent", "unlisted-receipt")


@role_required(Role.VIEWER, to_change=Role.ANALYST)
def review(request: TenantRequest, cycle_id: int) -> HttpResponseBase:
    cycle = get_cycle(cycle_id)
    kinds = dict(undecided(cycle).values_list("key", "kind"))
    queue, key, run = list(kinds), request.GET.get("item", "").replace("\0", ""), cycle.current_run
    if run is None or not key:  # each item has an address of its own, to which Back returns
        return _move_on(request, cycle, queue)
    entry, note = run.review.filter(key=key).first(), run.notes.filter(key=key).first()
    row = run.rows.filter(row_id=entry.subject).first() if entry else None
    decided = _decision_on(run, key, entry, row)
    if not (entry or note or decided):
        return _move_on(request, cycle, queue)

    kind = entry.kind if entry else decided.decision.kind if decided else NOTE
    out_of_date = why_out_of_date(run, cycle)
    misses = near_misses(run, row) if row and kind in _WITH_NO_PAIR else []
    options = review_words.options(run, entry, note, is_fresh=not out_of_date)
    options += review_words.same_case_options(misses)
    products = _our_products(run) if entry and kind == PRODUCT else []
    form = DecisionForm(options, note is not None, posted(request), products)
    if form.is_valid():
        with refusals_on(form):
            label = _decide(form, run, key, entry, decided, request.actor)
            messages.success(request, f"Decided: {label}.")
            return redirect(_after(cycle, key, queue, is_an_entry=entry is not None or not note))

    at = queue.index(key) if key in queue else None
    rows = row_tables.source_rows("The rows in question", _rows_about(run, entry, note))
    context = {
        "cycle": cycle,
        "key": key,
        "form": form,
        "entry": entry,
        "reason": entry and review_words.reasons(run, [entry])[0],
        "note": note,
        "text": note and marked(note, cycle.pk),
        "decided": decided,
        "out_of_date": out_of_date,
        "question": review_words.question(kind),
        "rows": rows,
        "near": row and misses and row_tables.near_misses(row, misses),
        "place": None if at is None else at + 1,
        "left": len(queue),
        "alike": list(kinds.values()).count(kind) if at is not None else 0,
        "previous": at and queue[at - 1],
        "next": next(iter(queue if at is None else queue[at + 1 :]), None),
    }
    return render_page(request, "reconcile/review.html", context)


def _decide(
    form: DecisionForm,
    run: Run,
    key: str,
    entry: ReviewEntry | None,
    decided: Stated | None,
    by: Actor,
) -> str:
    cycle, typed = run.cycle, form.cleaned_data
    if typed["choice"] == OUR_PRODUCT and entry:
        name_product(entry.subject, typed["product"], by=by, reason=typed["reason"])
        return f"{entry.subject} is {typed['product']}"
    if form.same_case_as:
        subject = entry.subject if entry else decided and decided.subject
        one = run.rows.filter(row_id=subject).first()
        other = run.rows.filter(identity=form.same_case_as).first()
        if one is None or other is None:
            raise ValidationError("The cycle has run again, and no longer has both rows.")
        return declare_same_case(cycle, one, other, by=by, reason=typed["reason"]).label
    return decide(
        cycle,
        key,
        by=by,
        reason=typed["reason"],
        effects=form.effects,
        replaces=cycle.decisions.filter(pk=typed["replaces"]).first(),
        seen=cycle.runs.filter(pk=typed["run"]).first(),
    ).label


def _decision_on(
    run: Run, key: str, entry: ReviewEntry | None, row: RunRow | None
) -> Stated | None:
    """The latest that stands on this item, whether or not it still holds."""
    about = Q(key__in=(key, run.written_as.get(key, key)))
    if entry and row:
        about |= Q(rows__icontains=row.identity) & ~Q(kind=NOTE)
    if entry and entry.kind == LAPSED:
        about |= Q(pk=key.partition(":")[2])
    found = as_stated_by(run, run.cycle.decisions.standing().filter(about))
    return next((s for s in found if key in (s.key, s.decision.key) or s.lapsed), None)


def _our_products(run: Run) -> list[str]:
    theirs = set(Product.objects.filter(other_company=True).values_list("code", flat=True))
    terms = run.read_input().pack.terms  # a printed pack's need not be on file
    return sorted({*known_products(), *(terms.products if terms else ())} - theirs)


def _move_on(request: TenantRequest, cycle: Cycle, queue: list[str]) -> HttpResponseBase:
    if request.method == "POST":
        cause = "The cycle has run again and no longer asks this."
        messages.error(request, f"Your decision was not saved. {cause}")
    elif not queue and cycle.status != Cycle.Status.RUNNING:
        messages.info(request, "There is nothing to review.")
    return redirect(to("review", cycle.pk, item=queue[0]) if queue else to("cycle", cycle.pk))


def _after(cycle: Cycle, key: str, queue: list[str], *, is_an_entry: bool) -> str:
    if not is_an_entry:
        return to("cycle_notes", cycle.pk)
    at = queue.index(key) if key in queue else len(queue)
    rest = queue[at + 1 :] + queue[:at]
    return to("review", cycle.pk, item=rest[0]) if rest else to("cycle", cycle.pk)


def _rows_about(run: Run, entry: ReviewEntry | None, note: RunNote | None) -> list[RunRow]:
    """Every row of the cases that the item names, or that a choice would point it to."""
    named = {mention["id"] for mention in note.mentions if mention["held"]} if note else set()
    if entry:
        named.add(entry.subject)
        named.update(e["case"] for c in entry.choices for e in c["effects"] if "case" in e)
    rows = list(run.rows.filter(row_id__in=named)[:MOST_ROWS])
    cases = named | {row.case for row in rows}
    rows += run.rows.filter(row_id__in={row.counterpart for row in rows})
    keys = {key for case in cases for key in search_keys(case)} - {""}
    alike = run.rows.filter(case_key__in=keys)[: 5 * MOST_ROWS]
    rows += [row for row in alike if any(same_case(row.case, case) for case in cases)]
    return sorted(set(rows), key=lambda row: row.pk)
