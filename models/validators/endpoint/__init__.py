"""A vision-language model behind an OpenAI-compatible API, as a validator."""

from capvet.models.validators.endpoint.answers import Answer, probability_of_yes
from capvet.models.validators.endpoint.api import Patience
from capvet.models.validators.endpoint.validator import QUESTION, EndpointValidator

__all__ = ["QUESTION", "Answer", "EndpointValidator", "Patience", "probability_of_yes"]
