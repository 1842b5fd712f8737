"""Claims about actions and spatial relations."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from capvet.language.claims.claim import Choice, Claim
from capvet.language.claims.questions import doing, some
from capvet.language.claims.scope import Scope, is_shown, is_visible, nouns, opposite
from capvet.language.parsing.structure import Action, Relation, Thing
from capvet.language.parsing.word_classes import listed

# If A is so placed to B, then B is not so placed to A.
_ONE_WAY = frozenset(
    ["in front of", "behind", "on top of", "under", "underneath", "beneath", "above", "below"]
)
_SIDES = ("left", "right")
_WHEREABOUTS = frozenset(["indoors", "outdoors", "inside", "outside"])


def of_actions(scope: Scope) -> Iterator[Claim]:
    """Wearing is left to the claim of the thing that is worn."""
    for action in scope.sentence.actions:
        subject = action.subject
        told = is_shown(action) and action.lemma not in ("wear", "dress")
        if told and is_visible(subject) and not subject.negated:
            targets: Sequence[Thing | None] = action.objects or (None,)
            for target in targets:
                yield _action(scope, action, subject, target)


def _action(scope: Scope, action: Action, subject: Thing, target: Thing | None) -> Claim:
    say, verb = scope.say, doing(action)
    # "Holds no ball" does not say that anything else is held.
    denial = target if target and target.negated else action

    def question(word: str) -> str:
        return say.whether(subject, word, say.done_to(target) if target else None)

    follows = target and target is action.objects[0] and target.start >= action.end
    last = target.last if target and follows else action.last
    claim = scope.claim("action", denial, action.verb, last, question(verb))
    others = tuple(doing(each).split()[0] for each in scope.sentence.actions)
    choice = Choice(say.what("what", subject, "doing"), (verb.split()[0],), others)
    mutual = target and target.animate and subject.animate and say.the(target) != say.the(subject)
    return replace(
        claim,
        premises=scope.premises(subject, target),
        nouns=nouns(subject, target),
        link=action.lemma,
        choice=choice if subject.animate else None,
        opposite=opposite(verb, question),
        reverse=say.whether(target, verb, say.the(subject)) if target and mutual else None,
    )


def of_relations(scope: Scope) -> Iterator[Claim]:
    for relation in scope.sentence.relations:
        subject, landmark, word = relation.subject, relation.landmark, relation.preposition.text
        if relation.hedged or not is_visible(subject) or subject.negated or subject is landmark:
            continue
        if side := _side_of_picture(scope, relation):
            question = scope.say.whether(subject, "on the", side)
            claim = scope.claim("relation", relation, relation.first, relation.last, question)
            yield replace(claim, premises=scope.premises(subject), nouns=nouns(subject), link=side)
            continue
        places = word in listed("placing") or word.endswith(" of")
        there = landmark.noun in listed("regions") or is_visible(landmark)
        worn = landmark.category == "worn" and scope.say.wearer(landmark) is subject
        # "With no dog" says no more than "no dog" does.
        denied = landmark.negated and (word == "with" or not relation.negated)
        if places and there and not (worn or denied or landmark.lemma in listed("times")):
            yield _relation(scope, relation, subject)


def _side_of_picture(scope: Scope, relation: Relation) -> str | None:
    """The "left" of "on the left", "towards the left edge" and "on the left side of the image"."""
    sentence, landmark = scope.sentence, relation.landmark
    if landmark.lemma not in listed("frames", "parts_of_frames") or landmark.owner:
        return None
    whole = (each.landmark for each in sentence.relations if each.first.at == landmark.last.at + 1)
    if sentence.word(landmark.last.at + 1).text == "of" and is_visible(next(whole, None)):
        return None
    words = sentence.words[relation.first.at : landmark.last.at + 1]
    return next((side for word in words for side in _SIDES if side in word.text.split()), None)


def _relation(scope: Scope, relation: Relation, subject: Thing) -> Claim:
    say, landmark, word = scope.say, relation.landmark, relation.preposition.text
    verb, action = scope.verb_before(relation), relation.action
    takes_part = action and action.objects and subject in (action.subject, action.objects[0])
    if takes_part and is_shown(action) and action.lemma != "wear" and is_visible(action.subject):
        # "Plays a guitar in the street" may place the player or the guitar, so both are kept.
        subject, verb = action.subject, f"{doing(action)} {say.done_to(action.objects[0])}"
    place = some(landmark) if word == "with" else say.the(landmark)
    question = say.whether(subject, verb, word, place)
    if word == "with" and not verb:
        question = f"{say.exists(subject).removesuffix('?')} with {place}?"
    claim = scope.claim("relation", relation, relation.first, relation.last, question)
    claim = replace(claim, premises=scope.premises(subject, landmark), link=word)
    if is_visible(landmark):
        claim = replace(claim, nouns=nouns(relation.subject, landmark))
    if landmark.noun in listed("regions"):
        other = opposite(landmark.noun, lambda noun: say.whether(subject, verb, word, "the", noun))
        return replace(claim, opposite=other and other._replace(word=f"{word} the {other.word}"))
    return replace(
        claim,
        opposite=opposite(word, lambda other: say.whether(subject, verb, other, place)),
        reverse=say.whether(landmark, word, say.the(subject)) if word in _ONE_WAY else None,
    )


def of_whereabouts(scope: Scope) -> Iterator[Claim]:
    """Words such as "indoors", where no thing follows them."""
    sentence, question = scope.sentence, "is this {}?".format
    taken = {each.preposition.at for each in sentence.relations}
    taken.update(at for each in sentence.things for at in range(each.first.at, each.last.at))
    for word in () if sentence.negated or sentence.hedged else sentence.words:
        if word.text in _WHEREABOUTS and word.at not in taken and not word.quoted:
            other = opposite(word.text, question)
            yield Claim("place", word.start, word.end, question(word.text), opposite=other)
