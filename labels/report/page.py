"""One self-contained page: each flag with both quotes, and each pair of documents side by side."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from importlib.resources import files

from labels.engine.documents import Document, LabelSet
from labels.engine.results import Compared, Flag, Result, Side, Triage
from labels.report import wording
from labels.report.side_by_side import aligned, pieces

_HEAD = """<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
"""


class _Html(str):
    """Markup. Any other string is text, and `_tag` escapes it."""


def page(checked: Sequence[tuple[LabelSet, Result]], refusals: Iterable[str] = ()) -> str:
    body = [_tag("h1", "Label check")]
    if problems := [_tag("li", each) for each in refusals]:
        body += [_tag("h2", "Not checked"), _tag("ul", *problems, css="likely_error")]
    for number, (label_set, result) in enumerate(checked):
        body += _set(f"s{number}", label_set, result)
    body.append(_tag("footer", "The check edits no label and gives no regulatory opinion."))
    title = _tag("title", f"Label check: {', '.join(result.name for _, result in checked)}")
    style = _tag("style", _Html(files(__package__).joinpath("page.css").read_text("utf-8")))
    return f"{_HEAD}{title}{style}</head>{_tag('body', _tag('main', *body))}</html>\n"


def _tag(name: str, *children: str, css: str = "", **attributes: str) -> _Html:
    given = {"class": css, **attributes}
    written = "".join(f' {key}="{escape(value)}"' for key, value in given.items() if value)
    within = "".join(each if isinstance(each, _Html) else escape(each) for each in children)
    return _Html(f"<{name}{written}>{within}</{name}>")


def _set(prefix: str, label_set: LabelSet, result: Result) -> Iterator[_Html]:
    documents = {document.name: document for document in label_set.documents}
    anchors = {flag.key: f"{prefix}-{number}" for number, flag in enumerate(result.flags)}
    yield _tag("h2", f"{result.name} ", _tag("span", result.verdict, css=f"{result.verdict} tag"))
    yield _tag("p", wording.tally(result))
    for triage in Triage:
        if flags := [flag for flag in result.flags if flag.standing == triage]:
            yield _tag("h3", f"{wording.HEADINGS[triage]} ({len(flags)})")
            yield from (_flag(flag, anchors[flag.key], documents) for flag in flags)
    for heading, lines in wording.remarks(label_set, result).items():
        yield _tag("h3", heading)
        yield _tag("ul", *(_tag("li", line) for line in lines))
    if result.compared:
        yield _tag("h3", "Side by side")
    for pair in result.compared:
        names = pair.source_name, pair.target_name
        flags = [flag for flag in result.flags if (flag.source.name, flag.target.name) == names]
        source, target = (_Column(documents[name], flags, anchors) for name in names)
        heads = _tag("tr", *(_tag("th", name, scope="col") for name in names))
        table = _tag("table", _tag("thead", heads), _tag("tbody", *_rows(pair, source, target)))
        yield _tag("details", _tag("summary", f"{names[0]} and {names[1]}"), table)


def _flag(flag: Flag, anchor: str, documents: dict[str, Document]) -> _Html:
    sides = []
    for side in (flag.source, flag.target):
        place = ", ".join(filter(None, [wording.where(side), side.place]))
        if side.quote is None:
            quote = _tag("p", wording.ABSENT, css="absent")
        else:
            language = documents[side.name].language if side.name in documents else ""
            quote = _tag("blockquote", *_marked(side), lang=language)
        sides.append(_tag("div", _tag("small", place), quote))
    heading = _tag("h4", _tag("span", flag.type, css="tag"), f" {wording.reason(flag)}")
    return _tag("article", heading, *sides, css=flag.standing, id=anchor)


def _marked(side: Side) -> Iterator[str]:
    for text, differs in pieces(side):
        yield _tag("mark", text) if differs else text


class _Column:
    """One document's side of a pair."""

    def __init__(self, document: Document, flags: list[Flag], anchors: dict[str, str]) -> None:
        self.document = document
        self._anchors = anchors
        self.passages = {p.index: (s, p) for s in document.sections for p in s.passages}
        self._flags: dict[int | None, list[Flag]] = defaultdict(list)
        for flag in flags:
            side = flag.source if flag.source.name == document.name else flag.target
            self._flags[side.passage].append(flag)
        self._section: object = None

    def cell(self, indexes: Iterable[int]) -> _Html:
        parts = []
        for index in indexes:
            section, passage = self.passages[index]
            if section is not self._section:
                self._section = section
                parts.append(_tag("small", f"{section.number} {section.heading}"))
            flags = self._flags[index]
            links = (
                _tag("a", flag.type, css=f"{flag.standing} tag", href=f"#{self._anchors[flag.key]}")
                for flag in flags
            )
            parts.append(_tag("p", passage.text, *links, css=flags[0].standing if flags else ""))
        return _tag("td", *parts, lang=self.document.language)


def _rows(pair: Compared, source: _Column, target: _Column) -> Iterator[_Html]:
    for left, right in aligned(pair.links, source.document, target.document):
        yield _tag("tr", source.cell(left), target.cell(right))
