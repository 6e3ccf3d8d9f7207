"""Chat Completions, as OpenAI and the servers that imitate it speak it."""

import re
from http import HTTPStatus
from urllib.parse import urlsplit

import openai
from openai.types.chat import ChatCompletionChunk

from cxr_site.hosted.calls import Outcome, Question
from cxr_site.hosted.model import HostedModel
from cxr_site.hosted.streaming import CallError, Reply, server_error
from cxr_site.hosted.transport import PLACEHOLDER_KEY, http_client, transport_errors

_ENDINGS = {
    "stop": Outcome.ANSWERED,
    "eos": Outcome.ANSWERED,  # Together
    "length": Outcome.RUNAWAY,
    "model_length": Outcome.RUNAWAY,  # Mistral
    "content_filter": Outcome.REFUSED,
}
_OLLAMA_PORT = 11434


class OpenAIAdapter:
    def __init__(self, model: HostedModel, timeout: float) -> None:
        self._model = model.name
        # Ollama ignores the newer name in silence. Other servers that lack it say so.
        is_ollama = urlsplit(model.url).port == _OLLAMA_PORT
        self._limit = "max_tokens" if is_ollama else "max_completion_tokens"
        self._extras = {"store": False}
        self._client = openai.OpenAI(
            base_url=model.url,
            api_key=PLACEHOLDER_KEY,
            max_retries=0,
            timeout=timeout,
            http_client=http_client(model, timeout),
        )

    def stream(self, question: Question, reply: Reply) -> None:
        try:
            with transport_errors(openai.APIConnectionError), self._open(question) as chunks:
                reply.request_id = chunks.response.headers.get("x-request-id", "")
                refused = False
                for chunk in chunks:
                    _count(chunk, reply)
                    for choice in chunk.choices or ():
                        if choice.delta:
                            refused = refused or bool(choice.delta.refusal)
                            reply.add(choice.delta.content or choice.delta.refusal or "")
                        if str(choice.finish_reason) == "error":
                            raise CallError("the server failed in mid-reply", retry=True)
                        if choice.finish_reason:
                            ending = _ENDINGS.get(choice.finish_reason, Outcome.MALFORMED)
                            reply.ending = Outcome.REFUSED if refused else ending
        except openai.APIStatusError as error:
            reply.request_id = error.request_id or ""
            if self._adapts_to(error):
                problem = "the server does not know one of the parameters"
                raise CallError(problem, retry=True, billable=False) from None
            raise server_error(error.status_code, error.response.headers, error.body) from None
        except openai.APIError as error:
            raise server_error(HTTPStatus.OK, {}, error.body) from None

    def close(self) -> None:
        self._client.close()

    def _adapts_to(self, error: openai.APIStatusError) -> bool:
        """Gemini refuses `store`, and Mistral that and `max_completion_tokens`."""
        if error.status_code not in (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY):
            return False
        named, before = set(re.findall(r"\w+", str(error.body))), (self._limit, self._extras)
        self._extras = {name: v for name, v in self._extras.items() if name not in named}
        if self._limit in named:
            self._limit = "max_tokens"
        return before != (self._limit, self._extras)

    def _open(self, question: Question) -> openai.Stream[ChatCompletionChunk]:
        # These servers cache a repeated start of a prompt unasked: there is nothing to mark.
        return self._client.chat.completions.create(
            model=self._model,
            messages=[
                {"role": "system", "content": question.prefix},
                {"role": "user", "content": question.text},
            ],
            response_format={
                "type": "json_schema",
                "json_schema": {
                    "name": question.name,
                    "strict": True,
                    "schema": dict(question.schema),
                },
            },
            extra_body={self._limit: question.max_tokens, **self._extras},
            stream=True,
            stream_options={"include_usage": True},
        )


def _count(chunk: ChatCompletionChunk, reply: Reply) -> None:
    if chunk.usage:
        cache = chunk.usage.prompt_tokens_details
        reply.count(
            sent=chunk.usage.prompt_tokens,
            received=chunk.usage.completion_tokens,
            cache_read=cache and cache.cached_tokens,
            cache_write=cache and cache.cache_write_tokens,
        )
