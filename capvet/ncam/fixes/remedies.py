"""The remedies that rules name. A safe one keeps the meaning; a person should check the others."""

from capvet.ncam.fixes import clauses, leftovers, notation, openers, slips, wording
from capvet.ncam.fixes.remedy import Remedy

OPENER = Remedy(openers.drop, safe=True, follow=clauses.with_verbs)
BOILERPLATE = Remedy(leftovers.boilerplate, safe=True)
STYLE_TAGS = Remedy(leftovers.style_tags, safe=True)
MADE_UP = Remedy(leftovers.made_up, safe=True)
CUT_OFF = Remedy(leftovers.cut_off, safe=True)
REPEATED = Remedy(leftovers.repeated, safe=True)
MARKUP = Remedy(notation.markup, safe=True)
# The signs and units of a chart's figures are nits, and are left as their author wrote them.
SYMBOL = ABBREVIATION = Remedy(notation.write_out, safe=True, for_nits=False)
ARTICLE = Remedy(slips.article, safe=True)
DOUBLED = Remedy(slips.doubled, safe=True)

DECORATION = Remedy(notation.decoration, safe=False)
SPELLING = Remedy(slips.misspelling, safe=False)
PUNCTUATION = Remedy(slips.punctuation, safe=False)
AGREEMENT = Remedy(slips.agreement, safe=False)
LAY = Remedy(slips.lay, safe=False)
TENSE = Remedy(wording.present_tense, safe=False)
FILLER = WORDY = Remedy(wording.filler, safe=False)
MOOD = Remedy(wording.mood, safe=False)
PRAISE = Remedy(wording.praise, safe=False)
