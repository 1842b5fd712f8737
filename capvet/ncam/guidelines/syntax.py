"""The patterns behind the grammar rules, each kept narrow to avoid false alarms."""

import numpy as np

from capvet.language.arrays import Bools, Ints
from capvet.language.batch import Text
from capvet.language.patterns import Step, match
from capvet.language.spans import Spans
from capvet.language.spelling import look_alike
from capvet.language.traits import Trait
from capvet.language.usage import go_together
from capvet.language.words import hash_of

_ONE = "a|an|one|another"
_ADJECTIVES = "(MODIFIER|@colors)&!(few|many|couple|dozen|hundred|thousand|good|great|@nounlike)*"
_PLURAL = "(NNS|@irregular_plurals)&!@either_number"
_SINGULAR = "NN&!(@either_number|@irregular_plurals)"
_AFTER_NOUN = "IN|TO|VBG|VBZ|VBP|^"
_PLAIN_VERB = "@actions&BASE&!(PAST|@things)"
_ADJUNCT = f"in|with|on|wearing DT|PRP$? {_ADJECTIVES} NN?"
#: The start of a caption that uses articles, and so is not in headline style.
_SENTENCE = "EDGE (a|an|the)&CAPITAL&!TITLE !^* !^* !^*"
#: Titles and product names follow no grammar.
_IN_TITLE = "TITLE&!UPPER"
#: A noun that could be an item in a list, and neither a verb nor someone who is given something.
_ITEM = "(NN|NNS)&LOWER&VISUAL&!(@actions|@beings|ING|@nounlike|@colors|half|whilst|photograph)"

_MAY_DOUBLE = Step("(@doubled_on_purpose|NAME|LETTER|LATIN)&!a")
_NOT_NOUN, _VISIBLE = Step("LOWER&KNOWN&!(LETTER|TITLE|NN|NNS|or|so|too)"), Step("VISUAL&CONTENT")
_ODD_NOUN = Step("(NN|NNS)&LOWER&KNOWN&!(LETTER|TITLE|VISUAL)")
_OPENING, _CLOSING = Step(r"\(|\["), Step(r"\)|\]")


def _doubled(text: Text) -> Spans:
    hashes = text.field("hash")
    at = np.flatnonzero(hashes[1:] == hashes[:-1])
    at = at[text.has(Trait.ALPHA, at) & ~_MAY_DOUBLE.test(text, at + 1)]
    return Spans(at, at + 1)


def _unbalanced(text: Text) -> Spans:
    opening, closing = _OPENING.find(text), _CLOSING.find(text)
    brackets = np.sort(np.append(opening, closing))
    odd = text.count(opening) != text.count(closing)
    return Spans.at(brackets[odd[text.row[brackets]]]).one_per_caption(text)


def _look_alikes(text: Text) -> Spans:
    """A real word that fits neither neighbour, where a near twin fits both: "sands on a rock"."""
    # Only in the plain wording that the counts know well, and beside a word that says something.
    plain = text.content_count - _VISIBLE.count(text) <= 1
    at = np.flatnonzero((_NOT_NOUN.flags(text) | _ODD_NOUN.flags(text)) & plain[text.row])
    at = at[text.has(Trait.CONTENT, at - 1) | text.has(Trait.CONTENT, at + 1)]

    def fits(at: Ints, word: Ints) -> tuple[Bools, Bools]:
        before, after = text.field("hash", at - 1), text.field("hash", at + 1)
        return go_together(before, word), go_together(word, after)

    at = at[~np.logical_or(*fits(at, text.field("hash", at)))]
    twins = (look_alike(text.source(token, token)) for token in at.tolist())
    hashes = np.array([hash_of(twin) if twin else 0 for twin in twins], np.int64)
    return Spans.at(at[(hashes != 0) & np.logical_and(*fits(at, hashes))])


ARTICLE = match(
    "a&(LOWER|FIRST) VOWEL&!(UPPER|LETTER|IN|CC|VBZ)",
    "an CONSONANT&!(UPPER|LETTER)&KNOWN",
    unless=["- [ a|an ]"],
)

NUMBER = match(
    f"[ (a|an)&(LOWER|FIRST) {_ADJECTIVES} ({_PLURAL})&!(@plural_modifiers|NAME) ] {_AFTER_NOUN}|VBN|,|and",
    f"[ a|an {_ADJECTIVES} @irregular_plurals ] !POS",
    f"[ a|an {_ADJECTIVES} NN? @plural_beings ] (VBZ|VBP|VBG|IN|THIRD)&!(@things|@belongings)",
    f"[ a|an {_ADJECTIVES} @only_plural ] {_AFTER_NOUN}|and",
    f"[ a|an {_ADJECTIVES} NN&!(@beings|@things) "
    "NNS&KNOWN&!(THIRD|@either_number|@plural_modifiers|NAME) ] IN|^|VBG",
    f"[ a|an|many|several {_ADJECTIVES} @mass_nouns ] IN|^|VBZ",
    "[ a|an (MODIFIER|@colors)&!little* @uncounted&LOWER ] IN|^",
    f"[ some {_ADJECTIVES} @count_nouns&!(@also_mass|@beings) ] IN|VBG|^",
    f"^ a|an|one {_ADJECTIVES} @beings and [ women|men ]",
    f"[ @counts {_ADJECTIVES} @beings&!(adult|baby) ] and a|an|one|@counts",
    f"[ @counts {_ADJECTIVES} @beings&!(adult|baby) ] {_AFTER_NOUN}|VBN|VB",
    f"[ @counts&!(few|both) {_ADJECTIVES} NN|VBG? @count_nouns&!@measures ] are|in|on|with|at|^",
    f"[ @groups of {_ADJECTIVES} (@beings|@count_nouns)&!(@either_number|@also_mass) ] {_AFTER_NOUN}",
    f"[ one|each of the|his|her|their {_ADJECTIVES} @beings|@count_nouns ] {_AFTER_NOUN}",
    f"[ (this|each|every)&!TITLE {_ADJECTIVES} ({_PLURAL})&!THIRD ] IN|^|VBZ|VBP",
    unless=[
        "number|no|at|age|size|-|a [ @counts ]",
        "thumbs up",
        "stars and stripes",
        "a couple|dozen|few",
        _IN_TITLE,
    ],
)

AGREEMENT = match(
    f"^ DT|CD|@counts? {_ADJECTIVES} NN? [ ({_PLURAL})&!@picture_words is|has|does|was ]",
    f"^ @counts|the|some? {_ADJECTIVES} [ @plural_beings VBZ&!'s ]",
    f"^ @counts {_ADJECTIVES} NN? [ {_PLURAL} VBZ&(@actions|has) ]",
    f"^ @counts|the? {_ADJECTIVES} @plural_beings {_ADJUNCT} [ NOUN VBZ&(@actions|is|has)&!@things ]",
    f"^ {_ONE}|the {_ADJECTIVES} NN? [ {_SINGULAR} are|have|were|do ]",
    f"^ {_ONE}|the {_ADJECTIVES} NN? [ @beings {_PLAIN_VERB} ] (IN|DT|TO|PRP$|RB|RP|JJ)&!of",
    f"^ {_ADJECTIVES} NN? [ @beings ({_PLAIN_VERB})&(VB|VBP) ] (IN|DT|TO|PRP$)&!of",
    f"^ {_ONE} {_ADJECTIVES} @beings {_ADJUNCT} [ NOUN ({_PLAIN_VERB})&(VB|VBP) ] (IN|DT|TO|PRP$)&!of",
    f"^ {_ONE}|the? {_ADJECTIVES} NN? @beings|@plural_beings and {_ONE}|his|her|the? "
    f"{_ADJECTIVES} NN? [ @beings|@plural_beings VBZ&!'s ]",
    "[ @plural_beings that|who VBZ&!'s ]",
    "^ DT? JJ* [ NNS&!@either_number that|which VBZ&!'s ]",
    "^ the|some? JJ* [ people is|was|has ]",
    f"^ DT? {_ADJECTIVES} NN? [ @beings (NN|VB|VBP)&BASE&!(@things|@count_nouns) ] DT|PRP$",
    f"^ {_ONE} {_ADJECTIVES} NN? [ {_SINGULAR} that|who are|have ]",
    f"he|she {_PLAIN_VERB}",
    "he|she are|have|do|were",
    "one|each of them|which|whom are|have|were",
    "he|she|it do n't",
    "they|we|you is|has|was|does",
    "there is|'s @counts&!few",
    f"there are a|an {_ADJECTIVES} [ @beings|@count_nouns ] !(and|,|NOUN)",
    "(this|that)&FIRST is NNS",
    unless=[_IN_TITLE, "of DT|CD? JJ* [ @plural_beings ] that|who"],
)

VERB_FORM = match(
    f"is|are [ ({_PLAIN_VERB})&!(open|cut|put|hit|read|spread|set|fly|pet|close) ] IN|DT|PRP$|TO",
    "is|to|can [ @actions&THIRD&!@things ] DT|PRP$",
    "is [ VBZ ]",
    "is|are being [ BASE&!(PAST|JJ|@nounlike) ] with|by|on|in",
    "is|are|been [ place|locate|attach|decorate|line|pack|load|couple ] in|with|by|on|at|to",
    "is|are VBG !(^|and|to|VBZ|VBP)* and [ (VB|VBP)&@actions&!@things ] DT|PRP$|RP|IN",
    "VBG DT? JJ* NOUN? and [ VB&@actions&!@things ] DT|PRP$|RP|up",
    "while|after|before|by [ (VBZ|VB)&@actions&!@things ] DT|PRP$|IN",
    "@beings|shirt|jacket [ in ] running|jumping|standing|sitting|holding|playing|wearing DT|IN",
    "is|are [ a ] standing|sitting|holding|playing|wearing|looking|eating|riding DT|IN",
    "does|did n't|not [ VBZ|VBD ]",
    "has|have [ @only_past&!had ]",
    unless=[_IN_TITLE],
)

WRONG_WORD = match(
    "@wrong_phrases",
    "against|with|of|at|from|into|wearing|holding|catch [ and ] JJ? NN&LOWER",
    "@prepositions [ LETTER&LOWER&!(a|i|x|v|e|t|u|w|o|n|c|b) ] (JJ|NN)&LOWER",
    "@beings|wetsuit|dress [ with|in ] holding|wearing|going|carrying|looking|surfing DT|IN|RP",
    "is|are [ dress|crowd|cover|fill|park|surround|stop|seat|place|top ] in|with|by|on|at|^",
    _look_alikes,
    "@actions&!pass~ [ passed ] DT",
    "EDGE [ there ] so|many|two|some|several",
    "NOUN [ in ] pictured|shown|seen|parked|filled|being|displayed IN",
    "@prepositions&!(from|in|over) [ there ] JJ? NN|NNS",
    "VBG|VBZ|VBP [ next ] a|an|the|his|her",
    "for|of|to|with [ you ] design|project|business|home|text|own",
    "a|the [ while|may|buy|mean ] VBG|with|in",
    "sitting|standing|lying|laying|riding|walking [ is|a ] a|the|an",
    "@beings [ in ] woman|girl",
    "lying|sitting|standing|lies|sits|stands [ of|besides ] DT|PRP$",
    "@beings|@plural_beings [ seating|sting|waling ] in|on|at|next",
    "NOUN|VBZ [ with|in ] standing|sitting|wearing|holding|looking DT|IN",
    "with|EDGE [ to ] JJ? @plural_beings",
    "a|an [ very|really ] NN&!(@nounlike|@colors) IN|^",
    unless=[_IN_TITLE, "NAME"],
)

APOSTROPHE = match(
    "(@prepositions|VBG|VBZ)&!that [ it 's ] JJ? NN|NNS|own|young",
    "CC|SYMBOL [ it 's ] @beings|@belongings|owner|mother|calf",
    "[ its ] a|an|the|not|been",
    "@counts|fresh|some JJ? [ NN 's ] and|IN|are|^|VB|VBP|VBG",
    "@counts JJ? [ @beings 's ]",
    "of|with|their JJ* [ NN&LOWER&!@beings 's ] ^|are|IN",
    "of [ @count_nouns 's ] VBG IN",
    f"a|an|the|his|her|their|your {_ADJECTIVES} NN? [ NNS&!(@plural_modifiers|NAME) ] @belongings&NN",
    "@prepositions a|an JJ? [ NNS&!(@plural_modifiers|NAME|@either_number) ] NN",
    f"a|an {_ADJECTIVES} [ @plural_beings|persons ] legs|hands|feet|arms|eyes|ears|shoulders",
    "todays|everyones|someones|anothers|ladys|babys|familys|citys",
    unless=[_IN_TITLE, "thumbs up", "farmers market"],
)

DOUBLED_WORD = match(
    _doubled,
    "(a|an|the)&!NAME (a|an|the|their|its)&LOWER",
    "his|their|its|my (a|an|the)&LOWER",
    "(a|an)&(LOWER|FIRST) both|various|some|several|each|another|any !-",
    "is|are VBG is|are VBG",
    "at|of|with|into|from (at|of|with)&LOWER",
    "at|of|with|into (on|in)&LOWER a|an|the",
    f"a|an|the {_ADJECTIVES} @colors|young|little|small|large|big (a|an|the)&LOWER",
    unless=["[ _ ] -", "- [ _ ]", "in [ _ ] a|an|the"],
)

MISSING_WORD = match(
    r"WORD [ (a|an|the|and|or|of|their|its|while|as|during)&LOWER ] \)? ^",
    "[ (a|an|the)&(LOWER|FIRST)&!TITLE (of|with|and|is|are|at|in|on|to|from|by|for|,)&!CAPITAL ] !-",
    "[ a|an @only_adjectives ] (in|with|is|are|and)&LOWER DT|VBG|PRP$",
    "[ in|by|at|with the? (@only_adjectives|renowned)&LOWER ] ^",
    "[ for|from|by|with|of|the|a|and|to|in ] ... EDGE",
    r"NOUN [ (with|from|for|and|of|the)&TITLE&!UPPER ] \)? EDGE",
    "[ after|is|are|while being ] ^",
    "[ NOUN as part ] ^",
    "NOUN [ held|located|situated|called|named|based|featuring|including|wearing|holding ] ^",
    "NN|NNS [ next|entitled|titled|formerly|leading|overlooking|containing|bordering ] ^",
    "[ as seen|shown ] ^",
    "!- [ (a|an|the)&LOWER - ] @measures|mph|square|acre|yard|ton",
    "EDGE [ NNS&THIRD&!TITLE ] a|an|the|his|her",
    "IN [ located|directed|held|made|designed ] by|in",
    "EDGE [ (is|was|has|were)&!TITLE ] VBN|VBG|been|in|on|at",
    "EDGE [ this|there a|an ]",
    "[ (sitting|standing|lying|looking)&LOWER a|an ] JJ? @count_nouns",
    "[ couple|group|bunch|pair|lot ] people|men|women",
    "WORD IN [ the top|bottom|side|edge|middle|front|end a|an ]",
    "[ (NN|NNS)&LOWER the background|foreground|distance ] ^|IN",
    "[ NN its|his|her mouth|hand|hands ] ^",
    "staring|gazing|listening|smiling a|an JJ* NN",
    unless=["letter|vitamin|grade|plan|type|sides|side|- [ a ]"],
)

MISSING_ARTICLE = match(
    f"{_SENTENCE} (@prepositions|holding|carrying|wearing|riding|VBZ)"
    f"&!(is|by|to|for|during|at|in) [ {_ADJECTIVES} @count_nouns&LOWER&!@also_mass ] (IN|^)&!of",
    f"{_SENTENCE} in [ @scenes&@count_nouns&LOWER ] IN|^",
    "the middle|side|top|front|edge|end|back|roof|view|center|centre|corner of "
    "[ @count_nouns&LOWER&!@also_mass ] IN|^|,",
    unless=[
        "kind|type|sort|piece|slice|style|form|half|part of [ JJ* _ ]",
        "in [ hand|bed|flight ]",
        "fenced|turned|lived in|on [ _ ]",
        "hot dog",
    ],
)

RUN_ON = match(
    "IN DT JJ? (NN|NNS)&AFTER_VERB [ (it|there)&LOWER is|are|can|looks|has ] !(VBN|VBG)",
    "VBZ !(^|,|CC|WDT|WP|WRB|as|while|that|like)* NN|NNS [ (he|she|they|it)&LOWER VBZ|VBP ] DT|PRP$|JJ",
    "EDGE a|an JJ* NN? NN&!@either_number [ a|an|some ] JJ* NN? NN|NNS and|a|an|some",
    "!^ with|by|near|and a|an? JJ* NN? (@things|@count_nouns)&!(@beings|THIRD) [ a|an|some ] "
    "JJ* NN? NOUN and|a|an|^",
    "EDGE a|an|some JJ* NN? (@things|@count_nouns)&!(@beings|THIRD) [ a|an|some ] JJ* NOUN",
    f"{_ITEM} [ a|an|some ] JJ* NN? NOUN and|a|an|some",
    f"a|an|some JJ* NN? {_ITEM} [ (a|an|some)&LOWER ] JJ* NN? NOUN ^|NOUN|,",
    "with [ NNS&LOWER&!@plural_modifiers (NN|NNS)&LOWER&!THIRD ] and NOUN",
    "EDGE a|an|the? JJ* NN? NN&LOWER&!(THIRD|ING) [ a|an ] JJ* NN? NN ^|for|of|with",
    unless=[_IN_TITLE, "make~|give~|feed~|send~|call~|hand~|offer~ DT? JJ* NOUN [ DT ]"],
)

PUNCTUATION = match(
    "(@questions|@exclamations)&!@end_marks|,,|,,,|;;|..",
    ",|;|: ,|;|.",
    "ALPHA&LOWER [ . ,|. ] WORD",
    "[ ,|;|-- ] EDGE",
    "EDGE [ ,|.|;|: ]",
    "ALPHA|. [ ,&GLUED ] ALPHA&GLUED",
    "ALPHA&LOWER&!LETTER [ .&GLUED ] CAPITAL&GLUED&KNOWN&!UPPER",
    f"EDGE a|an|the? {_ADJECTIVES} NN? (NN|NNS)&!TITLE [ , ] (VBZ|VBD|is|are|also)&LOWER",
    f"EDGE a|an|the|this? {_ADJECTIVES} NN? NN&!TITLE [ , ] THIRD&LOWER DT|PRP$|to|at|out",
    f"EDGE a|an|the {_ADJECTIVES} NN? NN with|in|on|wearing !(^|,|PRESENT)+ "
    "[ , ] @actions&(VBZ|NNS)&!@things DT|IN",
    'WORD [ ""&GLUED ]',
    _unbalanced,
)
