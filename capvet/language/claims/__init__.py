"""Cuts a caption into small claims about its picture, each with the questions that test it.

Opinions, moods, guesses, names and words that are read out from the picture make no claim.
"""

from capvet.language.claims.claim import Choice, Claim, Opposite, Statement
from capvet.language.claims.sentence import statements

__all__ = ["Choice", "Claim", "Opposite", "Statement", "statements"]
