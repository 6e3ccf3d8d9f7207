"""One description of a table, from which come its page, its filters, its sorting and its CSV."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import attrgetter, or_
from typing import Any, Literal

from django.core.paginator import Paginator
from django.db.models import F, Q, QuerySet
from django.http import QueryDict

Rows = QuerySet[Any] | Sequence[Any]

EXPORT_BATCH = 5000


@dataclass(frozen=True, slots=True)
class Column:
    """`value` is an attribute's path or a function of the row. It gives the plain value."""

    heading: str
    value: str | Callable[[Any], object]
    sort: str = ""  # the field to order by
    kind: Literal["text", "id", "number", "date", "prose"] = "text"
    link: Callable[[Any], str | None] | None = None
    html: Callable[[Any], object] | None = None  # shown in place of the value; escaped unless safe
    minor: bool = False  # left out at phone width
    on_page: bool = True
    in_export: bool = True

    def value_of(self, row: object) -> object:
        return attrgetter(self.value)(row) if isinstance(self.value, str) else self.value(row)


@dataclass(frozen=True, slots=True)
class Filter:
    """A drop-down. Each option is a label and a condition; the first is the default."""

    name: str
    label: str
    options: Mapping[str, tuple[str, Q]]

    @classmethod
    def on(cls, name: str, label: str, lookup: str, choices: Sequence[tuple[Any, Any]]) -> "Filter":
        options = {str(value): (str(words), Q(**{lookup: value})) for value, words in choices}
        return cls(name, label, {"": ("All", Q()), **options})

    def chosen(self, value: str | None) -> str:
        return value if value is not None and value in self.options else next(iter(self.options))


@dataclass(frozen=True, slots=True)
class Table:
    """Filters, search and sorting need a queryset; a list is only paged.

    Give each further table on one page a `prefix` for its query parameters.
    """

    title: str
    columns: Sequence[Column]
    rows: Rows
    empty: str = "Nothing here."
    filters: Sequence[Filter] = ()
    search: Sequence[str] | Callable[[str], Q] = ()  # fields, or a condition for the words
    search_hint: str = "Search"
    prepare: Callable[[list[Any]], None] | None = None  # fetches more for one page of rows
    prefix: str = ""
    per_page: int = 50
    select: str = ""  # the id of a form to which each row's tick box belongs
    exportable: bool = True
    total: int | None = None  # of `rows`, if it is known: counting many takes time
    keep: Sequence[str] = ()  # other parameters that the filter form carries

    @property
    def name(self) -> str:
        return self.prefix.rstrip("_") or "table"

    @property
    def headings(self) -> list[str]:
        return [column.heading for column in self.columns if column.in_export]

    def parameter(self, query: QueryDict, name: str) -> str | None:
        value = query.get(self.prefix + name)
        return None if value is None else value.replace("\0", "").strip()

    def sorted_by(self, query: QueryDict) -> tuple[Column | None, bool]:
        """The column, and whether the order is descending."""
        wanted = self.parameter(query, "sort") or ""
        column = next((c for c in self.columns if c.sort and c.sort == wanted.lstrip("-")), None)
        return column, wanted.startswith("-")

    def narrowed_to(self, query: QueryDict) -> Iterator[str]:
        """The labels of the options chosen in its filters."""
        for drop_down in self.filters:
            if chosen := drop_down.chosen(self.parameter(query, drop_down.name)):
                yield drop_down.options[chosen][0]

    def matching(self, query: QueryDict) -> Rows:
        rows = self.rows
        if not isinstance(rows, QuerySet):
            return rows
        for drop_down in self.filters:
            chosen = drop_down.chosen(self.parameter(query, drop_down.name))
            rows = rows.filter(drop_down.options[chosen][1])
        if self.search and (words := self.parameter(query, "q")):
            rows = rows.filter(self._search_for(words))
        column, descending = self.sorted_by(query)
        if column is None:
            return rows if rows.ordered else rows.order_by("pk")
        key = F(column.sort)
        if descending:
            return rows.order_by(key.desc(nulls_last=True), "-pk")
        return rows.order_by(key.asc(nulls_last=True), "pk")

    def values(self, query: QueryDict) -> Iterator[list[object]]:
        """Every matching row, in the order shown, as plain values under `headings`."""
        columns = [column for column in self.columns if column.in_export]
        for page in Paginator(self.matching(query), EXPORT_BATCH):
            for row in self.prepared(page.object_list):
                yield [column.value_of(row) for column in columns]

    def prepared(self, rows: Any) -> list[Any]:
        listed = list(rows)
        if self.prepare and listed:
            self.prepare(listed)
        return listed

    def _search_for(self, words: str) -> Q:
        if callable(self.search):
            return self.search(words)
        return reduce(or_, (Q(**{f"{name}__icontains": words}) for name in self.search))
