"""Anthropic's Messages API."""

import re

import anthropic
from anthropic.types import OutputConfigParam, RawMessageStreamEvent

from cxr_site.hosted.calls import Outcome, Question
from cxr_site.hosted.model import HostedModel
from cxr_site.hosted.streaming import Reply, server_error
from cxr_site.hosted.transport import PLACEHOLDER_KEY, http_client, transport_errors

_THINKS_UNASKED = re.compile(r"claude-[a-z]+-[5-9]\b")
_ENDINGS = {
    "end_turn": Outcome.ANSWERED,
    "max_tokens": Outcome.RUNAWAY,
    "model_context_window_exceeded": Outcome.RUNAWAY,
    "refusal": Outcome.REFUSED,
}


class AnthropicAdapter:
    def __init__(self, model: HostedModel, timeout: float) -> None:
        self._model = model.name
        self._client = anthropic.Anthropic(
            base_url=model.url,
            api_key=PLACEHOLDER_KEY,
            max_retries=0,
            timeout=timeout,
            open_telemetry=False,
            http_client=http_client(model, timeout),
        )

    def stream(self, question: Question, reply: Reply) -> None:
        try:
            with transport_errors(anthropic.APIConnectionError), self._open(question) as events:
                reply.request_id = events.response.headers.get("request-id", "")
                counts: dict[str, int] = {}
                for event in events:
                    if event.type == "message_start" and event.message.usage:
                        counts = {name: n for name, n in event.message.usage if n is not None}
                    elif event.type == "content_block_delta" and event.delta.type == "text_delta":
                        reply.add(event.delta.text)
                    elif event.type == "message_delta" and event.delta.stop_reason:
                        reply.ending = _ENDINGS.get(event.delta.stop_reason, Outcome.MALFORMED)
                        # These counts are running totals: they replace those of the start.
                        _count(counts | {name: n for name, n in event.usage if n}, reply)
        except anthropic.APIStatusError as error:
            reply.request_id = error.request_id or ""
            raise server_error(error.status_code, error.response.headers, error.body) from None

    def close(self) -> None:
        self._client.close()

    def _open(self, question: Question) -> anthropic.Stream[RawMessageStreamEvent]:
        output: OutputConfigParam = {
            "format": {"type": "json_schema", "schema": dict(question.schema)}
        }
        if _THINKS_UNASKED.search(self._model):
            output["effort"] = "low"  # thinking is paid for, and counts against `max_tokens`
        return self._client.messages.create(
            model=self._model,
            system=[
                {"type": "text", "text": question.prefix, "cache_control": {"type": "ephemeral"}}
            ],
            messages=[{"role": "user", "content": question.text}],
            output_config=output,
            max_tokens=question.max_tokens,
            stream=True,
        )


def _count(counts: dict[str, int], reply: Reply) -> None:
    """Here `input_tokens` leaves out whatever was read from the cache or written to it."""
    read = counts.get("cache_read_input_tokens", 0)
    written = counts.get("cache_creation_input_tokens", 0)
    reply.count(
        sent=counts["input_tokens"] + read + written,
        received=counts["output_tokens"],
        cache_read=read,
        cache_write=written,
    )
