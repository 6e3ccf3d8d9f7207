"""What adding some files would do. All the reading happens here, outside any transaction."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from django.core.exceptions import ValidationError
from django.db.models import Exists, OuterRef

from agreements.contract.procedures import BLOCK_NAMES, Block
from agreements.models import Partner
from agreements.validators import validate_day
from cxr_site.files.problems import Problem
from cxr_site.tenancy.actors import Actor
from cxr_site.tenancy.roles import Role
from cxr_site.tenancy.scope import current_tenant
from cxr_site.typed_text import file_name
from reconcile.engine.records import ID_PREFIXES
from reconcile.formats.given_files import check_given
from reconcile.formats.listings.corrections import Correction
from reconcile.formats.listings.files import read_listings
from reconcile.formats.listings.listing import Listing, Side
from reconcile.formats.listings.mapping import DateOrder, ListingMapping
from reconcile.formats.listings.partners import partner_key
from reconcile.formats.listings.sides import Parties
from reconcile.models import Cycle, FileShare, SourceFile
from reconcile.services.cycles.periods import Period
from reconcile.services.intake import replies
from reconcile.services.intake.clashes import Neighbours
from reconcile.services.intake.corrections import shown_in
from reconcile.services.intake.cover import ANSWERS, RUN_OVER, Basis, Cover, Days, Proposal
from reconcile.services.intake.mappings import Mappings, saved_mappings
from reconcile.services.intake.placement import Placement, Placing, Plan
from reconcile.services.intake.replies import Layout
from reconcile.services.intake.routing import names_partners

MOST_YEARS_COVERED = 30
MANY = 5
OURS = (Block.OUTBOUND, Block.INBOUND)
THEIRS = (Block.PARTNER_SENT, Block.PARTNER_RECEIVED)


@dataclass(frozen=True, slots=True)
class Upload:
    """A file, and what a person says of it. The file and earlier replies supply the rest."""

    data: bytes = field(repr=False)
    name: str
    cycle: Cycle | None = None
    partner: Partner | None = None
    month: date | None = None  # a day of the cycle that it is meant for, open or not
    block: Block | None = None
    whose: Side | None = None
    mappings: Mappings | None = None  # they are saved
    covers: Period | None = None
    all_partners: bool | None = None
    replaces: SourceFile | None = None
    reason: str = ""  # for replacing it
    alongside: bool = False  # it does not correct an earlier file, though it looks so
    corrections: tuple[Correction, ...] = ()
    dates: DateOrder | None = None  # as the last file like it proved; a mapping outranks it
    counts_from_0: bool = False  # as the versions of the last file like it did
    checked: Sequence[str] = ()  # the codes of questions that say a person has looked at a file


@dataclass(frozen=True, slots=True)
class Preview:
    name: str
    cycle: Cycle | None
    partner: Partner | None
    covers: Period | None
    listings: tuple[Listing, ...]
    mappings: Mappings  # the saved ones, with those that were given laid over them
    parts: dict[Partner, list[Listing]] = field(default_factory=dict)
    placements: list[Placement] = field(default_factory=list)
    unplaced: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)  # errors and warnings
    upload: Upload = Upload(b"", "")  # with what was remembered filled in
    plan: Plan = field(default_factory=Plan)
    shape: str = ""
    twin: SourceFile | None = None  # the same bytes, added before
    corrects: SourceFile | None = None  # a file that it seems to be a correction of

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity == "error"]

    @property
    def of_unknown_side(self) -> list[Listing]:
        """Lists of cases sent or received, where nothing says by whom."""
        if self.upload.block or self.upload.whose:
            return []
        sided = (each for each in self.listings if each.block in OURS + THEIRS and each.columns)
        return [each for each in sided if not (each.whose or _tells_its_side(each))]


def _tells_its_side(listing: Listing) -> bool:
    """No partner lists other partners, and a row id such as TX-1 names its block."""
    prefix = f"{ID_PREFIXES.get(listing.block or Block.NOTES)}-"
    has_ids = any(e.has_own_id and e.row.id.startswith(prefix) for e in listing.entries[:1])
    return has_ids or len(listing.partners) > 1


def preview_file(
    data: bytes,
    name: str,
    *,
    by: Actor,
    cycle: Cycle | None = None,
    partner: Partner | None = None,
    block: Block | None = None,
    mappings: Mappings | None = None,
    covers: Period | None = None,
    in_place_of: SourceFile | None = None,
) -> Preview:
    upload = Upload(data, name, cycle, partner, None, block, None, mappings, covers)
    return preview_uploads([replace(upload, replaces=in_place_of)], by=by)[0]


def preview_uploads(uploads: Sequence[Upload], *, by: Actor) -> list[Preview]:
    """Stores nothing, and lists each file's faults without raising."""
    by.require(Role.ANALYST)
    if len(uploads) > 1:
        check_given((upload.name, upload.data) for upload in uploads)
    known = Partner.objects.values_list("code", "name")
    names = tuple(name or code for code, name in known)
    names += tuple(
        code for code, name in known if name and partner_key(code) not in partner_key(name)
    )
    parties = Parties(ours=(current_tenant().name,), partners=names)
    return placed([_recognised(_read(upload, parties), parties) for upload in uploads])


def placed(read: Sequence[Preview]) -> list[Preview]:
    today = current_tenant().today()
    beside: dict[tuple[Partner | None, Block], list[Cover]] = defaultdict(list)
    together: dict[Partner | None, dict[Block, Days]] = defaultdict(lambda: defaultdict(Counter))
    for each in read:
        proposal = Proposal(each.listings, today, each.covers)
        meant = (each.cycle.start, each.cycle.end) if each.cycle else None
        for block in proposal.days.keys() & ANSWERS.values():
            beside[each.partner, block] += filter(None, [proposal.of(block, meant)])
            together[each.partner][block] += proposal.days[block]
    cycles: dict[int, list[Cycle]] = {}
    placings = []
    for each in read:
        answered = {
            cases: [
                *(beside[each.partner, cases] or beside[None, cases]),
                *_unanswered(each, answers),
            ]
            for answers, cases in ANSWERS.items()
        }
        placing = Placing(
            each.listings,
            Proposal(each.listings, today, each.covers, answered, together[each.partner]),
            cycles,
            cycle=each.cycle,
            partner=each.partner,
            month=each.upload.month,
            all_partners=bool(each.upload.all_partners),
        )
        placings.append(placing)
    neighbours = Neighbours(each.upload.replaces for each in read)
    return [_checked(each, p.plan(), neighbours) for each, p in zip(read, placings, strict=True)]


def check_covers(first: date, last: date) -> None:
    validate_day(first)
    validate_day(last)
    if last < first or last.year - first.year > MOST_YEARS_COVERED:
        cause = f"Give the earlier day first, and at most {MOST_YEARS_COVERED} years."
        raise ValidationError({"covers": cause})


def _read(upload: Upload, parties: Parties) -> Preview:
    cycle, partner = upload.cycle, upload.partner
    if cycle and partner and cycle.partner_id != partner.pk:
        raise ValidationError({"partner": f"That cycle belongs to {cycle.partner}."})
    if upload.covers:
        check_covers(*upload.covers)
    name, partner = file_name(upload.name), cycle.partner if cycle else partner
    mappings = saved_mappings(partner) | (upload.mappings or {})
    parties = replace(parties, whose=upload.whose)
    dated = dict(mappings)
    for block in Block if upload.dates or upload.checked or upload.counts_from_0 else ():
        mapping = mappings.get(block) or ListingMapping()
        mapping = mapping.having_checked(upload.checked)
        if upload.counts_from_0 and mapping.first_version is None:
            mapping = replace(mapping, first_version=0)
        dated[block] = replace(mapping, dates=mapping.dates or upload.dates)
    listings = read_listings(upload.data, name, upload.block, dated, parties, upload.corrections)
    listings = shown_in(listings, upload.corrections)
    shape = replies.shape_of(listings)
    return Preview(
        name, cycle, partner, upload.covers, listings, mappings, upload=upload, shape=shape
    )


def _recognised(read: Preview, parties: Parties) -> Preview:
    """With what was said of last month's file, for which it may have to be read again."""
    layouts = replies.layouts_of(read.shape)
    upload, blocks = read.upload, {listing.block for listing in read.listings if listing.block}
    if upload.all_partners is None and read.partner is None:
        upload = replace(upload, all_partners=_covers_all_partners(read, layouts))
    titled, held = named_partner(read.listings), blocks
    # Our own exports are alike for every partner, and to mistake one could pass its cycle.
    partner = titled if blocks <= set(THEIRS) and not read.of_unknown_side else None
    if layout := _layout_of(read, layouts, titled):
        if not (upload.block or upload.whose):
            block, held = Block(layout["block"]) if layout["block"] else None, set(layout["blocks"])
            upload = replace(upload, block=block, whose=layout["whose"] or None)
        if layout["partner"] and (titled or held <= set(THEIRS)):
            partner = Partner.objects.filter(pk=layout["partner"]).first()
        if any(each.errors and not each.date_order for each in read.listings):
            upload = replace(upload, dates=layout.get("dates"))
        upload = replace(upload, counts_from_0=layout.get("counts_from_0", False))
    if partner and not read.partner and not any(map(names_partners, read.listings)):
        upload = replace(upload, partner=partner)
    partner = read.partner or upload.partner
    mappings = saved_mappings(partner) | (upload.mappings or {})
    if blocks == held and mappings == read.mappings and not (upload.dates or upload.counts_from_0):
        return replace(read, partner=partner, upload=upload)
    return replace(_read(upload, parties), shape=read.shape)


def _layout_of(read: Preview, layouts: list[Layout], titled: Partner | None) -> Layout | None:
    """Many files share their headings, so its name or its title must agree as well."""
    partner, stem = read.partner or titled, replies.stem_of(read.name)
    alike = [
        each
        for each in layouts
        if (partner is None or each["partner"] in (partner.pk, None))
        and (each["stem"] == stem or (titled and each["partner"] == titled.pk))
    ]
    readings = {(each["partner"], each["block"], each["whose"]) for each in alike}
    return alike[0] if len(readings) == 1 else None


def _covers_all_partners(read: Preview, layouts: list[Layout]) -> bool | None:
    said = next((each for each in layouts if each["all_partners"] is not None), None)
    if said is None:
        return None
    names = {name for listing in read.listings for name in listing.partners}
    rows = max(len(listing.entries) for listing in read.listings)
    # Many partners last time, and many rows of just one: it may have been filtered by mistake.
    is_filtered = len(names) == 1 and min(rows, said["partners"]) >= MANY
    return None if said["all_partners"] and is_filtered else bool(said["all_partners"])


def named_partner(listings: Sequence[Listing]) -> Partner | None:
    """The one that the file's titles name."""
    names = {name for listing in listings if (name := listing.named_partner)}
    known = replies.partners_by_name() if names else {}
    partners = {known.get(partner_key(name)) for name in names}
    return partners.pop() if len(partners) == 1 else None


def _unanswered(read: Preview, answers: Block) -> Iterator[Cover]:
    """The covers of cases on file whose answers have not come, latest first."""
    days = [e.row.date for each in read.listings if each.block is answers for e in each.entries]
    if not days:
        return
    standing = FileShare.objects.standing()
    answered = standing.filter(
        block=answers, partner=OuterRef("partner"), covers_to__gte=OuterRef("covers_to")
    )
    cases = standing.filter(~Exists(answered), block=ANSWERS[answers])
    cases = cases.filter(covers_from__lte=max(days), covers_to__gte=min(days) - RUN_OVER)
    periods = (cases.filter(partner=read.partner) if read.partner else cases).order_by("-covers_to")
    for first, last in periods.values_list("covers_from", "covers_to").distinct():
        if first and last:
            yield Cover(first, last, Basis.ROWS)


def _beyond_their_own(read: Preview, plan: Plan) -> Iterator[Problem]:
    """A partner's file must not answer for our records, or for another partner's."""
    if read.upload.whose != "partner":
        return
    for each in () if read.upload.block else read.listings:
        if each.block and each.block not in THEIRS:
            yield Problem(
                each.name,
                "it is the partner's file, but reads as our own records "
                f"({BLOCK_NAMES[each.block].lower()}): say which listing it is, or leave it out",
            )
    for other, part in plan.parts.items():
        if read.partner not in (None, other) and any(each.entries for each in part):
            yield Problem(read.name, f"it is {read.partner}'s file, but has rows for {other}")


def _checked(read: Preview, plan: Plan, neighbours: Neighbours) -> Preview:
    upload = read.upload
    problems = [problem.plain() for listing in read.listings for problem in listing.problems]
    twin = corrects = None
    if not any(listing.errors for listing in read.listings):
        problems += [*plan.problems, *_beyond_their_own(read, plan)]
        if not (plan.parts or plan.strangers or plan.problems):
            problems.append(Problem(read.name, "it names no partner: choose its partner or cycle"))
        elif plan.shares and not any(share.covers or share.days for share in plan.shares):
            plan.unplaced.append("It has no rows and names no period: choose its month")
        if not plan.problems:
            twin = neighbours.twin_of(upload.data, read.cycle, read.partner)
            corrects = None if upload.alongside or upload.replaces else neighbours.corrected(plan)
            problems += neighbours.clashes(plan, read.cycle, without=corrects)
    return replace(
        read,
        parts=plan.parts,
        placements=plan.placements,
        unplaced=plan.unplaced,
        problems=list(dict.fromkeys(problems)),
        plan=plan,
        twin=twin,
        corrects=corrects,
    )
