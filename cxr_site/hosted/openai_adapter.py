"""Chat Completions, as OpenAI and the servers that imitate it speak it."""

from http import HTTPStatus

import openai
from openai.types.chat import ChatCompletionChunk

from cxr_site.hosted.calls import Outcome, Question
from cxr_site.hosted.model import HostedModel
from cxr_site.hosted.streaming import Reply, server_error
from cxr_site.hosted.transport import PLACEHOLDER_KEY, http_client, transport_errors

_ENDINGS = {"stop": Outcome.ANSWERED, "length": Outcome.RUNAWAY, "content_filter": Outcome.REFUSED}


class OpenAIAdapter:
    def __init__(self, model: HostedModel, timeout: float) -> None:
        self._model = model.name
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
                        if choice.finish_reason:
                            ending = _ENDINGS.get(choice.finish_reason, Outcome.MALFORMED)
                            reply.ending = Outcome.REFUSED if refused else ending
        except openai.APIStatusError as error:
            reply.request_id = error.request_id or ""
            raise server_error(error.status_code, error.response.headers, error.body) from None
        except openai.APIError as error:
            raise server_error(HTTPStatus.OK, {}, error.body) from None

    def close(self) -> None:
        self._client.close()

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
            max_completion_tokens=question.max_tokens,
            store=False,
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
