"""Tells the kind of picture from its description, since each kind has its own right wording."""

from capvet.language.arrays import Bools
from capvet.language.batch import Text
from capvet.language.traits import Trait


def mark(text: Text, is_link: Bools) -> None:
    """Give every token the traits of its caption's kind."""
    text.mark(Trait.LINK, is_link[text.row])
