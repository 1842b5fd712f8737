"""Scores captions on the ten NCAM guidelines, and says why."""

from capvet.language.tagger import Token, tag
from capvet.ncam.guidelines import RULES
from capvet.ncam.rule import Rule
from capvet.ncam.scorer import MAX_CAPTION_LENGTH, SCORER_VERSION, Scorer

__all__ = ["MAX_CAPTION_LENGTH", "RULES", "SCORER_VERSION", "Rule", "Scorer", "Token", "tag"]
