"""Uploaded packs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath

from django.core.exceptions import ValidationError

from agreements.contract.procedures import EXTENDED
from agreements.models import AgreementVersion, Partner
from agreements.services.partners import change_partner, create_partner, find_partner
from agreements.services.versions import record_terms
from cxr_site.audit import trail
from cxr_site.files.archives import is_archive, unpack
from cxr_site.files.problems import BadInputError, Problem
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import tenant_transaction
from cxr_site.typed_text import file_name, optional_text, required_text
from reconcile.engine import records
from reconcile.formats.given_files import check_given
from reconcile.formats.pack_reader import read_pack
from reconcile.models import Blob, Cycle, Pack, Run
from reconcile.services.cycles.lifecycle import changing, open_cycle
from reconcile.services.runs.queueing import request_run
from reconcile.signals import cycle_reshaped

MAX_PARTNER_NAME = 200
OPENING_BYTES = 1000


@dataclass(frozen=True, slots=True)
class Uploaded:
    pack: Pack
    run: Run
    created: bool  # if not, these bytes were uploaded before, and nothing has changed


@dataclass(frozen=True, slots=True)
class _Checked:
    name: str
    content: Blob
    header: records.Pack  # without its rows, which a large ZIP could not keep in memory


def upload_pack(data: bytes, name: str, *, by: Actor) -> Uploaded:
    """Store a pack, with its partner and cycle if they are new, and queue its run."""
    by.require(Role.ANALYST)
    checked = _check(data, name)
    with tenant_transaction():
        return _store(checked, by)


def upload_packs(files: Iterable[tuple[str, bytes]], *, by: Actor) -> list[Uploaded]:
    """Several packs, or ZIPs of them. One bad pack refuses all, with every cause."""
    by.require(Role.ANALYST)
    checked: list[_Checked] = []
    problems: list[Problem] = []
    for name, data in check_given(files):
        try:
            for member, content in _members(data, name):
                try:
                    checked.append(_check(content, member))
                except BadInputError as error:
                    problems += error.problems
        except BadInputError as error:
            problems += error.problems
    if problems or not checked:
        raise BadInputError(problems or [Problem("upload", "no pack was given")])
    with tenant_transaction():
        return [_store(each, by) for each in checked]


def use_pack(cycle: Cycle, pack: Pack | None, *, by: Actor, reason: str) -> Run | None:
    """Go back to an earlier pack or, with None, to the cycle's files alone."""
    with changing(cycle, by=by, why="Another pack was chosen"):
        if pack and pack.cycle_id != cycle.pk:
            raise ValidationError({"pack": f"{pack} belongs to another cycle."})
        before = {"pack": cycle.pack}
        _choose(cycle, pack)
        reason = required_text(reason)
        trail.record(
            "cycle.changed", cycle, by=by, before=before, after={"pack": pack}, reason=reason
        )
    return cycle.runs.filter(status=Run.Status.QUEUED, pack=pack).first()


def adopt_agreement(pack: Pack, *, by: Actor, reason: str = "") -> AgreementVersion:
    """Put a pack's printed agreement and procedure on file for its partner."""
    by.require(Role.OWNER)
    terms = read_pack(pack.content.read(), pack.name).terms
    if terms is None:
        raise ValidationError(f"{pack} prints no agreement.", code="no_agreement")
    reason = optional_text(reason) or f"Adopted from {pack}"
    cycle = pack.cycle
    with tenant_transaction():
        follow = partial(change_partner, by=by, reason=reason, procedure=pack.procedure)
        # In this order, the partner never has terms on file that its procedure does not know.
        if pack.procedure == EXTENDED:
            follow(cycle.partner)
        version = record_terms(cycle.partner, terms, by=by, reason=reason)
        follow(cycle.partner)
        trail.record(
            "pack.adopted", pack, by=by, after={"agreement": version}, reason=reason, within=cycle
        )
        cycle.refresh_from_db()
        if cycle.pack_id and not cycle.frozen and not cycle.missing_inputs:
            request_run(cycle, by=by, reason="The printed agreement was adopted")
    return version


def _members(data: bytes, name: str) -> Iterator[tuple[str, bytes]]:
    if not is_archive(data):
        yield name, data
        return
    found = False
    for member, content in unpack(data, name):
        opening = content[:OPENING_BYTES].replace(b"\0", b"").upper()  # UTF-16 too
        if PurePosixPath(member).suffix.lower() == ".txt" or b"RECONCILIATION PACK" in opening:
            found = True
            yield member, content
    if not found:
        raise BadInputError([Problem(name, "this ZIP holds no pack")])


def _check(data: bytes, name: str) -> _Checked:
    pack = read_pack(data, name)
    header = records.Pack(
        id=pack.id,
        partner=pack.partner,
        partner_description=pack.partner_description,
        procedure=pack.procedure,
        cycle_start=pack.cycle_start,
        cycle_end=pack.cycle_end,
        as_at=pack.as_at,
        terms=None,
    )
    return _Checked(file_name(name), Blob.of(data), header)


def _store(checked: _Checked, by: Actor) -> Uploaded:
    header, content = checked.header, checked.content
    if pack := Pack.objects.filter(sha256=content.sha256).first():
        run = pack.runs.latest("pk")
        if run.status == Run.Status.FAILED and pack.cycle.pack_id == pack.pk:
            run = request_run(pack.cycle, by=by, reason="The pack was uploaded again")
        return Uploaded(pack, run, created=False)

    try:
        days = header.cycle_start, header.cycle_end
        cycle = open_cycle(_partner(header, by), *days, by=by, is_printed=True)
    except ValidationError as error:
        raise BadInputError(Problem(checked.name, cause) for cause in error.messages) from error
    with changing(cycle, by=by, why="A pack was uploaded"):
        pack = Pack.objects.create(
            cycle=cycle,
            reference=header.id,
            name=checked.name,
            sha256=content.sha256,
            size=content.size,
            content=content.stored(),
            procedure=header.procedure,
            as_at=header.as_at,
            uploaded_by=by.label,
        )
        after = trail.snapshot(pack, "name", "sha256", "size", "procedure", "as_at")
        trail.record("pack.uploaded", pack, by=by, after=after, within=cycle)
        _choose(cycle, pack)
    return Uploaded(pack, pack.runs.get(), created=True)


def _partner(header: records.Pack, by: Actor) -> Partner:
    return find_partner(header.partner) or create_partner(
        by=by,
        code=header.partner,
        name=header.partner_description[:MAX_PARTNER_NAME],
        procedure=header.procedure,
    )


def _choose(cycle: Cycle, pack: Pack | None) -> None:
    cycle.pack = pack
    cycle.as_at = pack.as_at if pack else cycle.as_at
    cycle.save(update_fields=["pack", "as_at"])
    cycle_reshaped.send(Cycle, cycle=cycle)
