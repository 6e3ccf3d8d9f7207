"""Product names, compared without regard to case and through a company's synonyms."""

import re
from collections.abc import Iterable

from agreements.contract.product_names import folded, readings_of

_CODE = re.compile(r"([a-z]+)-[0-9]+")


class Products:
    """Given the products that the agreement names, it also reads names as printed (E-13)."""

    def __init__(
        self,
        synonyms: Iterable[tuple[str, str]] = (),
        agreed: Iterable[str] | None = None,
        others: Iterable[str] = (),
    ) -> None:
        self._synonyms = {folded(name): folded(product) for name, product in synonyms}
        self._reads_as_printed = agreed is not None
        self._agreed = {self._synonyms.get(name, name) for name in map(folded, agreed or ())}
        self._known = {*self._agreed, *self._synonyms.values(), *map(folded, others)}
        self._series = {code[1] for name in self._agreed if (code := _CODE.fullmatch(name))}
        self._named: dict[tuple[str, ...], frozenset[str]] = {}

    def named(self, names: tuple[str, ...]) -> frozenset[str]:
        if names not in self._named:
            self._named[names] = frozenset(map(self._product, names))
        return self._named[names]

    def agree(self, ours: tuple[str, ...], theirs: tuple[str, ...]) -> bool:
        """They share a product, or one of them records none."""
        return (
            ours == theirs
            or not (ours and theirs)
            or not self.named(ours).isdisjoint(self.named(theirs))
        )

    def shortened(self, name: str) -> str | None:
        """What a name is read as, if that leaves out a strength, form or remark."""
        (product,) = self.named((name,))
        return None if product == self._synonyms.get(folded(name), folded(name)) else product

    def is_unknown(self, name: str) -> bool:
        """Beside PRD-1100, the code PRD-9900 is plainly another product, and no other name."""
        (product,) = self.named((name,))
        code = _CODE.fullmatch(product)
        return product not in self._known and not (code and code[1] in self._series)

    def _product(self, printed: str) -> str:
        name = folded(printed)
        if name in self._synonyms or not self._reads_as_printed:
            return self._synonyms.get(name, name)
        readings = [self._synonyms.get(reading, reading) for reading in readings_of(printed)]
        # Another agreement's "Zelvora 50 mg" must not take a case out of this one's "Zelvora".
        known = (
            each for names in (self._agreed, self._known) for each in readings if each in names
        )
        return next(known, name)
