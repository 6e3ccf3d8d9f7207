import os
import sys
import traceback

import pytest

from reconcile.readers import ReaderError, reader_named
from reconcile.readers.hosted import HostedError, base_url, check_allowed, reader_from_environment


def test_with_nothing_set_the_error_names_the_variables(monkeypatch):
    for name in [name for name in os.environ if name.startswith("CXR_HOSTED_")]:
        monkeypatch.delenv(name)

    with pytest.raises(ReaderError, match="CXR_HOSTED_PROVIDER, CXR_HOSTED_URL, CXR_HOSTED_MODEL"):
        reader_named("hosted")


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_missing_sdk_names_its_extra(server, monkeypatch, provider):
    monkeypatch.delitem(sys.modules, f"cxr_site.hosted.{provider}_adapter", raising=False)
    monkeypatch.setitem(sys.modules, provider, None)

    with pytest.raises(HostedError, match=rf"pip install '\.\[{provider}\]'"):
        reader_from_environment(server.environment(provider))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PROVIDER", "other"),
        ("URL", "127.0.0.1"),
        ("ALLOWED_URLS", "*"),
        ("NOTES", "some"),
        ("CAP", "$5"),
        ("CAP", "-1"),
        ("CAP", "nan"),
        ("CAP", "inf"),
        ("TIMEOUT", "0"),
    ],
)
def test_a_bad_value_names_its_variable(server, name, value):
    with pytest.raises(HostedError, match=f"CXR_HOSTED_{name}"):
        reader_from_environment(server.environment() | {f"CXR_HOSTED_{name}": value})


def test_a_cap_of_zero_is_a_cap(server):
    with pytest.raises(HostedError, match="has no price"):
        reader_from_environment(server.environment(cap="0"))


def test_the_operators_list_binds_the_command_line_too(server):
    environment = server.environment(allowed_urls=f"{server.url('openai')}/other")

    with pytest.raises(HostedError, match="not an allowed endpoint"):
        reader_from_environment(environment)


def test_an_empty_list_allows_nothing(connect):
    with pytest.raises(HostedError, match="not an allowed endpoint"):
        connect(allowed=[])


@pytest.mark.parametrize(
    "url",
    [
        "http://127.0.0.1:8001/v1",
        "http://127.0.0.1:800/v1",
        "https://127.0.0.1:8000/v1",
        "http://127.0.0.1:8000/v1/admin",
        "http://127.0.0.1:8000/v1/../admin",
        "http://127.0.0.1:8000/v1?x=1",
        "http://127.0.0.1:8000/v1#",
        "http://127.0.0.1:8000\\@127.0.0.1:8001/v1",
        "http://127.0.0.1:99999/v1",
        "file:///v1",
    ],
)
def test_only_the_very_url_that_is_listed_is_allowed(url):
    with pytest.raises(HostedError):
        check_allowed(url, ["http://127.0.0.1:8000/v1"])


def test_spellings_of_one_endpoint_are_equal():
    assert base_url(" HTTPS://LocalHost:443/v1/ ") == "https://localhost/v1"


@pytest.mark.parametrize("name", ["key", "url"])
def test_an_error_does_not_repeat_a_secret(server, secret, name):
    values = {"key": f"{secret}\nX-Other: 1", "url": f"http://me:{secret}@127.0.0.1/v1"}
    environment = server.environment(**{name: values[name]})

    with pytest.raises(HostedError) as error:
        reader_from_environment(environment)

    assert secret not in "".join(traceback.format_exception(error.value))
