"""Questions about a picture, put in the dialect of the chat API that the server takes."""

import base64
import contextlib
import io
import itertools
from typing import Any

from PIL import Image

from capvet.models.validators.endpoint.answers import Answer, Completion, first_word
from capvet.models.validators.endpoint.api import Api, RejectedError
from capvet.progress import log

_LONGEST_SIDE = 1024

#: The parameters of a request, best first. A few tokens leave room for "**" before the word.
_DIALECTS: list[dict[str, Any]] = [
    probabilities | temperature | length
    for probabilities, temperature, length in itertools.product(
        [{"logprobs": True, "top_logprobs": 20}, {"logprobs": True, "top_logprobs": 5}, {}],
        [{"temperature": 0}, {}],
        [{"max_tokens": 3}, {"max_completion_tokens": 16}],
    )
]


class Chat:
    """A rejected request may be in the wrong dialect, or may have met a content filter.

    Servers word their errors freely, so a harmless question is asked to tell which.
    """

    def __init__(self, api: Api, model: str) -> None:
        self.model = model
        self._api, self._dialect = api, _DIALECTS[0]
        self._has_refused = False

    def ask(self, picture: str, question: str) -> Answer | None:
        """``picture`` is a ``data_url``. None if the server refuses this question."""
        try:
            return first_word(self._complete(picture, question, self._dialect))
        except RejectedError as error:
            dialect = self._accepted_dialect()
            if dialect is None:
                raise
            if dialect != self._dialect:
                self._dialect = dialect
                return self.ask(picture, question)
            if not self._has_refused:
                log.warning("Rows that the endpoint refuses get no match. %s", error)
            self._has_refused = True
            return None

    def _accepted_dialect(self) -> dict[str, Any] | None:
        """The one in use or a plainer one, if the server takes any."""
        blank = data_url(Image.new("RGB", (64, 64), "white"))
        for dialect in _DIALECTS[_DIALECTS.index(self._dialect) :]:
            with contextlib.suppress(RejectedError):
                self._complete(blank, "Is this image blank? Answer yes or no.", dialect)
                return dialect
        return None

    def _complete(self, picture: str, question: str, dialect: dict[str, Any]) -> Completion:
        content = [
            {"type": "image_url", "image_url": {"url": picture}},
            {"type": "text", "text": question.encode(errors="replace").decode()},
        ]
        request = {"model": self.model, "messages": [{"role": "user", "content": content}]}
        return self._api.call("chat/completions", Completion, request | dialect)


def data_url(picture: Image.Image) -> str:
    """The picture as a JPEG of moderate size, without its metadata."""
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    picture.info.clear()
    jpeg = io.BytesIO()
    picture.save(jpeg, "JPEG", quality=92)
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()
