"""Claims: the small statements that a caption makes, each with the questions that test it.

Opinions, moods, guesses and names make no claim.
"""

from capvet.language.claims.claim import Choice, Claim, Opposite, Statement
from capvet.language.claims.extraction import statements

__all__ = ["Choice", "Claim", "Opposite", "Statement", "statements"]
