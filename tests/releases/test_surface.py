"""A program written against a release keeps working. Adding is free; taking away fails here."""

import gzip
import json
import re
from pathlib import Path

import pytest

from tests.releases import surface

RELEASES = sorted((Path(__file__).parents[1] / "data/releases").glob("*/surface.json.gz"))


@pytest.fixture(scope="module", params=RELEASES, ids=lambda path: path.parent.name)
def released(request):
    return json.loads(gzip.decompress(request.param.read_bytes()))


def takes_every_call_of(old, new):
    if new == "*args **kwargs":  # a mixin that hands everything on
        return True
    old, new = old.split(), (new or "").split()
    for stars in "*", "**":
        had, has = ([a for a in side if re.match(r"\**", a)[0] == stars] for side in (old, new))
        if had and not has:
            return False
    placed, now_placed = ([a.rstrip("=") for a in side if a[0] not in "*:"] for side in (old, new))
    optional, now_optional = (
        {a.strip(":="): a.endswith("=") for a in side if a[0] != "*"} for side in (old, new)
    )
    return (
        now_placed[: len(placed)] == placed
        and optional.keys() <= now_optional.keys()
        and all(may or optional.get(name) is False for name, may in now_optional.items())
    )


@pytest.mark.parametrize(
    ("old", "new", "compatible"),
    [
        ("a b=", "a b= c= :d=", True),
        ("a :by", "a by=", True),
        ("a b", "b a", False),
        ("a b=", "a b", False),
        ("a", "a :by", False),
        ("a :by=", "a", False),
        ("a b", "a :b", False),
        ("*rows", "**rows", False),
    ],
)
def test_arguments_may_only_be_added_with_defaults(old, new, compatible):
    assert takes_every_call_of(old, new) == compatible


def test_names_import_and_take_their_arguments(released):
    broken = []
    for module_name, names in released["modules"].items():
        try:
            module = surface.imported(module_name)
        except ImportError:
            broken.append(f"{module_name} is gone")
            continue
        for name, old in names.items() if module else ():
            try:
                new = surface.arguments(surface.named(module, name))
            except AttributeError:
                broken.append(f"{module_name}.{name} is gone")
                continue
            if old is not None and not takes_every_call_of(old, new):
                broken.append(f"{module_name}.{name} took ({old}) and now takes ({new})")
    assert not broken, "\n".join(broken)


def one_by_one(lines):
    """The admin has one route for all its apps, which may gain more."""
    for line in lines:
        apps = re.search(r"(?<=<app_label>)[\w|]+", line)
        yield from (line.replace(apps[0], app) for app in apps[0].split("|")) if apps else [line]


@pytest.mark.parametrize("part", ["routes", "commands", "tasks"])
def test_nothing_is_taken_away(released, part):
    offered = set(one_by_one(getattr(surface, part)()))
    assert sorted(set(one_by_one(released[part])) - offered) == []


def test_the_api_offers_all_that_it_did_and_demands_no_more(released):
    old, new = released["api"], surface.api()
    assert sorted(set(old["offered"]) - set(new["offered"])) == []
    # A field can be required only within an operation or an object that is itself new.
    known = {line.partition(":")[0] for line in old["offered"]}
    known |= {" ".join(line.split()[:2]) for line in old["offered"]}
    demanded = set(new["required"]) - set(old["required"])
    assert sorted(d for d in demanded if re.sub(r"(\.| \?)\w+$", "", d) in known) == []
