"""One module for each guideline, with its rules and its features."""

from capvet.ncam.guidelines import (
    color,
    emotion,
    grammar,
    interpretation,
    order,
    succinct,
    symbols,
    tense,
    terms,
    vocabulary,
)

ALL = tuple(
    module.GUIDELINE
    for module in (
        *(succinct, color, terms, order, tense),
        *(grammar, symbols, vocabulary, emotion, interpretation),
    )
)

#: Every rule that a finding can name.
RULES = tuple(
    rule for guideline in ALL for rule in (*guideline.rules, guideline.learned) if rule is not None
)
