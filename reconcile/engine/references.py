"""Which case a reference names (R-1), or nearly names (R-2)."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from agreements.contract.number_rules import plain_number
from cxr_site.text import squash

DIGITS = "0123456789"


def split_case(case: str) -> tuple[str, str]:
    """A case id's squashed prefix, and its serial as printed (empty if it has none)."""
    prefix = case.rstrip(DIGITS)
    return squash(prefix), case[len(prefix) :]


def search_key(reference: str) -> str:
    """A key that all spellings of a case share. A few other cases share it too.

    Once hyphens are gone nobody can tell where the serial starts, so every zero is dropped.
    Look rows up by `search_keys`, and narrow what that finds with `same_case`.
    """
    return _key(plain_number(reference))


def search_keys(reference: str) -> set[str]:
    """With the key that rows stored by release 0.1.0 have, which keeps slashes and dots."""
    return {search_key(reference), _key(reference)}


def _key(reference: str) -> str:
    squashed = squash(reference)
    stem = squashed.rstrip(DIGITS)
    return stem + squashed[len(stem) :].replace("0", "")


def same_case(one: str, other: str) -> bool:
    one, other = plain_number(one), plain_number(other)
    return bool(CaseIndex([one]).named_by(other) or CaseIndex([other]).named_by(one))


class CaseIndex:
    """The printed cases of one direction. Each is known by one of its printed spellings."""

    def __init__(self, printed: Iterable[str]) -> None:
        self.spellings: dict[str, str] = {}
        self._serials: dict[str, dict[str, str]] = defaultdict(dict)
        self._prefix_lengths: dict[str, set[int]] = defaultdict(set)
        by_prefix: dict[str, list[tuple[str, str]]] = defaultdict(list)
        # Sorted, so that the order of rows cannot choose which spelling stands for a case.
        for case in sorted(set(printed)):
            prefix = case.rstrip(DIGITS)
            by_prefix[prefix].append((case, case[len(prefix) :]))
        # MAH2614123 is MAH-26-14123 run together, so prefixes that end in digits go in first.
        for prefix in sorted(by_prefix, key=lambda prefix: not squash(prefix)[-1:].isdigit()):
            self._add(squash(prefix), by_prefix[prefix])

    def _add(self, prefix: str, cases: list[tuple[str, str]]) -> None:
        stem = prefix.rstrip(DIGITS)
        may_be_run_together = prefix == stem and any(
            length > len(stem) for length in self._prefix_lengths[stem]
        )
        self._prefix_lengths[stem].add(len(prefix))
        serials = self._serials[prefix]
        for case, serial in cases:
            if may_be_run_together and len(named := self.named_by(case)) == 1:
                self.spellings[case] = named[0]
            else:
                self.spellings[case] = serials.setdefault(serial.lstrip("0") or serial[:1], case)

    def named_by(self, reference: str) -> tuple[str, ...]:
        """The cases that a reference names. More than one means that it is ambiguous."""
        if reference in self.spellings:
            return (self.spellings[reference],)
        return tuple(
            case
            for prefix, serial in self._splits(reference)
            if (case := self._serials[prefix].get(serial.lstrip("0") or serial[:1]))
        )

    def resembles(self, reference: str) -> bool:
        """Whether a reference has the prefix of a printed case, and some serial."""
        return any(prefix and serial for prefix, serial in self._splits(reference))

    def one_slip_from(self, reference: str) -> str | None:
        """The only case that is one changed digit or one swap away, if there is just one."""
        found: set[str] = set()
        for prefix, serial in self._splits(reference):
            number = serial.lstrip("0")
            for width, printed in self._printed_serials.get(prefix, {}).items():
                if serial and len(number) <= width:
                    near = printed.keys() & _slips(int(number or 0), width)
                    found.update(printed[each] for each in near)
        return found.pop() if len(found) == 1 else None

    @cached_property
    def _printed_serials(self) -> dict[str, dict[int, dict[int, str]]]:
        serials: dict[str, dict[int, dict[int, str]]] = defaultdict(lambda: defaultdict(dict))
        for spelling, case in self.spellings.items():
            prefix, serial = split_case(spelling)
            if serial:
                serials[prefix][len(serial)][int(serial)] = case
        return serials

    def _splits(self, reference: str) -> list[tuple[str, str]]:
        """Each way to read a reference as a printed prefix and a serial."""
        squashed = squash(reference)
        return [
            (squashed[:length], squashed[length:])
            for length in sorted(self._prefix_lengths.get(squashed.rstrip(DIGITS), ()))
            if length <= len(squashed) and squashed[:length] in self._serials
        ]


def _slips(serial: int, width: int) -> list[int]:
    """Every serial of that width with one digit changed, or two neighbours swapped."""
    near: list[int] = []
    unit = 1
    for place in range(width):
        left, digit = divmod(serial // unit % 100, 10)
        zeroed = serial - digit * unit
        near += range(zeroed, zeroed + 10 * unit, unit)
        if place + 1 < width:
            near.append(serial + 9 * unit * (digit - left))
        unit *= 10
    return near
