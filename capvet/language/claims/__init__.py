"""Claims: the small statements that a caption makes, each with the questions that test it.

Opinions, moods, guesses and names make no claim.
"""

from capvet.language.claims.claim import Choice, Claim, Noun, Opposite, Statement
from capvet.language.claims.extraction import statements
from capvet.language.claims.scope import is_everyday

__all__ = ["Choice", "Claim", "Noun", "Opposite", "Statement", "is_everyday", "statements"]
