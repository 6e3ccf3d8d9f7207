"""Signed heads of the chain. A trail that no longer holds one has been cut or rewritten."""

from collections.abc import Callable, Iterable, Iterator

from cxr_site.audit import trail
from cxr_site.audit.chain import first_link
from cxr_site.audit.models import Event
from cxr_site.audit.trail import Head
from cxr_site.tenancy.scope import current_tenant

SignedHead = tuple[str, Head]  # what carries it, and the head

_sources: list[Callable[[], Iterable[SignedHead]]] = []


def add_source(source: Callable[[], Iterable[SignedHead]]) -> None:
    """`source()` gives the heads that an app keeps for the tenant in scope."""
    _sources.append(source)


def problems(from_outside: Iterable[SignedHead] = ()) -> Iterator[str]:
    start = Head(0, first_link(current_tenant().slug))
    for carrier, head in (*from_outside, *(each for source in _sources for each in source())):
        if head != start and not Event.objects.filter(sequence=head.sequence, hash=head.hash):
            yield (
                f"The trail no longer holds event {head.sequence}, which {carrier} was signed "
                "with: it was cut short or rewritten."
            )


def verify(after: Head | None = None) -> trail.Verification:
    """The chain, and every signed head that it must still hold."""
    chain = trail.verify(after=after)
    return trail.Verification(chain.head, [*chain.problems, *problems()])
