"""Each test runs on both SDKs, over a real socket."""

import logging
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from email.utils import format_datetime

import pytest

from cxr_site.hosted.client import ATTEMPTS, FAILURES_IN_A_ROW
from reconcile.readers.hosted import Outcome, Usage
from tests.model_server import NO_EFFECT, Status, Stream, model_server


@pytest.fixture(params=["openai", "anthropic"])
def provider(request):
    return request.param


def test_a_call_records_its_answer_tokens_and_cost(connect, question):
    call = connect().ask(question)

    assert (call.outcome, call.answer, call.request_id) == (Outcome.ANSWERED, NO_EFFECT, "req-1")
    assert call.usage == Usage(input=1000, output=20, cache_read=800, cache_write=100)
    assert (call.cost, str(call.price_date)) == (Decimal("0.00125"), "2026-06-01")


def test_the_request_is_streamed_and_structured_with_the_prefix_first(
    server, connect, question, provider, secret
):
    connect().ask(question)

    (request,) = server.requests
    assert request.headers["authorization"] == f"Bearer {secret}"
    user = {"role": "user", "content": question.text}
    structured = {"name": "test", "strict": True, "schema": question.schema}
    cached = {"type": "text", "text": question.prefix, "cache_control": {"type": "ephemeral"}}
    expected = {
        "openai": {
            "messages": [{"role": "system", "content": question.prefix}, user],
            "response_format": {"type": "json_schema", "json_schema": structured},
            "max_completion_tokens": 100,
            "store": False,
            "stream_options": {"include_usage": True},
        },
        "anthropic": {
            "system": [cached],
            "messages": [user],
            "output_config": {"format": {"type": "json_schema", "schema": question.schema}},
            "max_tokens": 100,
        },
    }
    assert request.body == {"model": "test-model", "stream": True} | expected[provider]


@pytest.mark.parametrize(
    "fault",
    [
        Status(408),
        Status(429, "rate_limit_error", "Too many requests."),
        Status(429, "rate_limit_exceeded", "Raise your limit on the billing page."),
        Status(500),
        Status(503),
        Status(529, "overloaded_error"),
        Stream(fault="overload"),
        Stream(fault="cut"),
        Stream(fault="reset"),
    ],
    ids=lambda fault: getattr(fault, "fault", None) or str(fault.code),
)
def test_a_passing_fault_is_tried_again(server, connect, question, waits, fault):
    server.play(fault, Stream())
    client = connect()

    assert client.ask(question).outcome is Outcome.ANSWERED
    assert [call.outcome for call in client.ledger.calls] == [Outcome.FAILED, Outcome.ANSWERED]
    assert (len(server.requests), len(waits)) == (2, 1)


def test_waits_grow_and_the_sdk_adds_no_tries_of_its_own(server, connect, question, waits):
    server.play(Status(500))

    assert connect().ask(question).outcome is Outcome.FAILED
    assert len(server.requests) == ATTEMPTS
    assert 0.5 <= waits[0] <= 1 <= waits[1] <= 2 <= waits[2] <= 4


def test_a_cut_stream_is_no_answer_even_if_its_json_is_whole(server, connect, question):
    server.play(Stream(NO_EFFECT, fault="cut"))

    call = connect().ask(question)

    assert (call.outcome, call.problem) == (Outcome.FAILED, "the reply was cut off")


def test_an_answer_is_kept_if_the_connection_drops_after_the_model_finished(
    server, connect, question
):
    server.play(Stream(fault="no-usage"))

    call = connect().ask(question)

    assert (call.outcome, len(server.requests)) == (Outcome.ANSWERED, 1)
    assert call.charged > 0


def test_a_short_retry_after_is_obeyed(server, connect, question, waits):
    server.play(Status(429, headers={"Retry-After": "7"}), Stream())

    connect().ask(question)

    assert waits == [7]


@pytest.mark.parametrize("as_a_date", [False, True])
def test_a_retry_after_of_an_hour_is_neither_slept_nor_ignored(
    server, connect, question, waits, as_a_date
):
    later = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    server.play(Status(429, headers={"Retry-After": later if as_a_date else "3600"}))
    client = connect()

    assert client.ask(question).outcome is Outcome.FAILED
    assert client.ask(question).outcome is Outcome.WITHHELD
    assert (len(server.requests), waits) == (1, [])


@pytest.mark.parametrize(
    ("fault", "problem"),
    [
        (Status(429, "insufficient_quota"), "quota is used up"),
        (Status(429, "rate_limit_error", "You have reached your spend limit."), "quota is used up"),
        (Status(400, "invalid_request_error", "Your credit balance is too low."), "quota"),
        (Status(402, "billing_error"), "quota is used up"),
        (Status(401, "authentication_error"), "did not accept the key"),
        (Status(404, "not_found_error"), "no such model"),
    ],
)
def test_a_fault_of_the_account_ends_all_calls(server, connect, question, fault, problem):
    server.play(fault)
    client = connect()

    first, second = client.ask(question), client.ask(replace(question, text="Another."))

    assert (first.outcome, first.cost, second.outcome) == (Outcome.FAILED, 0, Outcome.WITHHELD)
    assert problem in second.problem
    assert len(server.requests) == 1


def test_a_bad_request_fails_alone_and_says_why(server, connect, question):
    server.play(Status(400, "invalid_request_error", "The prompt is too long."), Stream())
    client = connect()

    assert client.ask(question).detail == "The prompt is too long."
    assert client.ask(replace(question, text="Shorter.")).outcome is Outcome.ANSWERED


def test_a_server_that_keeps_failing_is_given_up_on(server, connect, question):
    server.play(Status(503))
    client = connect()

    calls = [client.ask(replace(question, text=str(number))) for number in range(10)]

    assert len(server.requests) == ATTEMPTS * FAILURES_IN_A_ROW
    assert calls[-1].outcome is Outcome.WITHHELD


def test_a_server_that_has_stopped_costs_nothing(server, connect, question):
    client = connect()
    server.shutdown()
    server.server_close()

    call = client.ask(question)

    assert (call.problem, call.charged) == ("the server could not be reached", 0)


@pytest.mark.parametrize("fault", ["stall", "pings"])
def test_a_reply_that_never_finishes_times_out(server, connect, question, fault):
    server.play(Stream(fault=fault))

    call = connect(timeout=0.05).ask(question)

    assert (call.outcome, call.problem) == (Outcome.FAILED, "the call timed out")


@pytest.mark.parametrize(
    ("stream", "outcome"),
    [
        (Stream("    ", fault="endless"), Outcome.RUNAWAY),
        (Stream(ending="length"), Outcome.RUNAWAY),
        (Stream(ending="content_filter"), Outcome.REFUSED),
        (Stream("I cannot help with that.", part="refusal"), Outcome.REFUSED),
        (Stream(ending="tool_use"), Outcome.MALFORMED),
        (Stream(""), Outcome.MALFORMED),
        (Stream("The note has no effect."), Outcome.MALFORMED),
        (Stream({}), Outcome.MALFORMED),
        (Stream(NO_EFFECT | {"resend": True}), Outcome.MALFORMED),
        (Stream('{"effects": [1], "effects": [], "confidence": 99}'), Outcome.MALFORMED),
    ],
)
def test_a_bad_reply_is_named_and_not_bought_again(server, connect, question, stream, outcome):
    server.play(stream)
    client = connect()

    assert [client.ask(question).outcome for _ in range(2)] == [outcome, outcome]
    assert len(server.requests) == 1


def test_an_event_that_is_not_json_is_a_failure(server, connect, question):
    server.play(Stream(fault="garbage"))

    assert "does not speak" in connect().ask(question).problem


def test_negative_token_counts_cannot_wind_the_cap_back(server, connect, question):
    server.play(Stream(output=-1_000_000))

    call = connect().ask(question)

    assert (call.usage, call.cost) == (None, None)
    assert call.charged > 0


def test_a_redirect_is_not_followed(server, connect, question, provider):
    with model_server() as elsewhere:
        server.play(Status(307, headers={"Location": f"{elsewhere.url(provider)}/messages"}))

        call = connect().ask(question)

    assert "redirects are not followed" in call.problem
    assert (len(server.requests), elsewhere.requests) == (1, [])


def test_the_key_is_in_no_log_call_or_repr_even_if_the_server_repeats_it(
    server, connect, question, secret, caplog
):
    server.play(Status(500, message=f"Bad {secret}"), Stream(f"You sent {secret}"))
    caplog.set_level(logging.DEBUG)
    client = connect()

    client.ask(question)

    shown = f"{caplog.text} {client.ledger.calls} {asdict(client.model)} {vars(client)}"
    assert "Bad [key]" in caplog.text
    assert secret not in shown


def test_the_sdks_own_variables_reach_no_endpoint(server, connect, question, monkeypatch):
    for sdk in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{sdk}_API_KEY", "the-operators")
        monkeypatch.setenv(f"{sdk}_ORG_ID", "the-operators")
        monkeypatch.setenv(
            f"{sdk}_CUSTOM_HEADERS", "Authorization: the-operators\nX-A: the-operators"
        )

    assert connect(key="").ask(question).outcome is Outcome.ANSWERED
    assert "the-operators" not in str(server.requests)
    assert "authorization" not in server.requests[0].headers
