"""Hosts that speak OpenAI's protocol with an accent."""

import pytest

from cxr_site.hosted import openai_adapter
from cxr_site.hosted.calls import Outcome
from tests.model_server import Status, Stream


def test_azures_rate_limit_is_waited_out_though_its_link_says_quota(server, connect, question):
    said = "Retry after 1 second. To raise the limit see https://aka.example/oai/quotaincrease"
    server.play(Status(429, "429", said), Stream())
    assert connect().ask(question).outcome is Outcome.ANSWERED


@pytest.mark.parametrize(("ending", "requests"), [("eos", 1), ("error", 2)])
def test_other_endings_are_not_kept_as_malformed(server, connect, question, ending, requests):
    server.play(Stream(ending=ending), Stream())
    assert (connect().ask(question).outcome, len(server.requests)) == (Outcome.ANSWERED, requests)


@pytest.mark.parametrize(
    ("status", "unknown"), [(400, {"store"}), (422, {"store", "max_completion_tokens"})]
)
def test_a_parameter_that_the_host_refuses_is_left_out(server, connect, question, status, unknown):
    def strict(request):
        refused = unknown & set(request.body)
        return Status(status, message=f"Unknown names: {refused}") if refused else Stream()

    server.play(strict)
    assert connect().ask(question).outcome is Outcome.ANSWERED
    body = server.requests[-1].body
    assert body.get("max_tokens", body.get("max_completion_tokens")) == question.max_tokens


def test_ollama_is_given_the_limit_that_it_heeds(server, connect, question, monkeypatch):
    monkeypatch.setattr(openai_adapter, "_OLLAMA_PORT", server.server_port)
    connect().ask(question)
    assert server.requests[0].body["max_tokens"] == question.max_tokens


@pytest.mark.parametrize("provider", ["anthropic"])
@pytest.mark.parametrize(
    ("model", "effort"), [("claude-haiku-5-5", "low"), ("claude-haiku-4-5", None)]
)
def test_a_model_that_thinks_unasked_is_told_to_be_brief(server, connect, question, model, effort):
    connect(model).ask(question)
    assert server.requests[0].body["output_config"].get("effort") == effort
