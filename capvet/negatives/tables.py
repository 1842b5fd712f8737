"""The word tables: those that ship with capvet, extended by a file of the user's."""

from __future__ import annotations

import functools
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from capvet.negatives.inflect import stem, with_ing, with_s
from capvet.schemas.errors import InputError
from capvet.schemas.pairs import CRAFTED_KINDS

_SHIPPED = ("groups.toml", "evidence.toml", "english.toml")
_GROUP_KEYS = {"words", "before", "after"}


@dataclass(frozen=True)
class Group:
    """Words of one form that can take each other's place."""

    kind: str
    #: Each word, and the key under which the evidence knows it.
    words: Mapping[str, str]
    #: ``singular`` or ``plural`` for objects; ``base``, ``s`` or ``ing`` for actions.
    form: str = ""
    #: If any are given, the word must stand before, or after, one of these.
    before: frozenset[str] = frozenset()
    after: frozenset[str] = frozenset()


class Tables:
    """The tables, indexed for look-up. Words are in lower case; a phrase counts as one word."""

    def __init__(self, entries: Mapping[str, Any]) -> None:
        def listed(name: str) -> frozenset[str]:
            return frozenset(entries[name])

        self.determiners = listed("determiners")
        self.negations = listed("negations")
        self.pronouns = listed("pronouns")
        self.faced = frozenset(map(stem, entries["faced"]))
        self.transitive = frozenset(map(stem, entries["transitive"]))
        self.anyone = listed("anyone")
        self.mutual = listed("mutual")
        self.ubiquitous = frozenset(map(stem, entries["ubiquitous"]))
        self.places: dict[str, list[str]] = entries["places"]
        self._plurals = {word: forms[-1] for word, forms in entries["plurals"].items()}
        self._uncountable, self._always_plural = listed("uncountable"), listed("always_plural")

        #: Every form of an edited word, and the key under which the evidence knows it.
        self._keys: dict[str, str] = {}
        self.groups: dict[str, list[Group]] = defaultdict(list)
        for kind in CRAFTED_KINDS:
            for entry in entries[kind]:
                self._add_group(kind, entry)
        self.groups = dict(self.groups)

        def words_of(kind: str) -> frozenset[str]:
            return frozenset(word for entry in entries[kind] for word in entry["words"])

        self.colors, self.counts = words_of("color"), words_of("count")
        self.prepositions = listed("prepositions") | words_of("position")
        self.function_words = self.determiners | self.prepositions | listed("connectives")
        self.modifiers = listed("adjectives") | self.colors | words_of("material")
        self.attributes = self.colors | self.counts | words_of("material") | words_of("swap")
        self.people = self._with_plurals(entries["people"])
        self.animate = self.people | self._with_plurals(entries["animals"])
        countable = words_of("object").union(*map(listed, ("people", "animals", "things")))
        countable -= self._uncountable | self._always_plural
        self.plural_of = {noun: self._plural(noun) for noun in sorted(countable)}
        self.singular_of = {plural: noun for noun, plural in self.plural_of.items()}
        verbs = sorted(listed("verbs") | words_of("action"))
        self.third_person_of = {verb: with_s(verb) for verb in verbs} | {"are": "is"}
        self.base_of = {form: verb for verb, form in self.third_person_of.items()}

        self._suggests = self._index_evidence(entries)
        self.needs = {self.key(w): {*map(self.key, cues)} for w, cues in entries["needs"].items()}
        befores = (word for groups in self.groups.values() for g in groups for word in g.before)
        self.phrases = _by_opening(
            [*entries["phrases"], *self.groups, *self.plural_of, *self.singular_of, *befores]
        )

        openings = (" ".join(words) for found in self.phrases.values() for words in found)
        self.boundaries = self.function_words | {
            phrase for phrase in openings if phrase.split()[0] in self.function_words
        }

    def key(self, word: str) -> str:
        """What ``word`` shares with its other forms."""
        return self._keys.get(word) or stem(word)

    def suggested_by(self, key: str) -> frozenset[str]:
        """The keys of what may be in a picture whose caption has the word with this key."""
        return self._suggests.get(key) or frozenset([key])

    def _plural(self, noun: str) -> str:
        return self._plurals.get(noun) or with_s(noun)

    def _with_plurals(self, nouns: list[str]) -> frozenset[str]:
        return frozenset([*nouns, *map(self._plural, nouns)])

    def _add_group(self, kind: str, entry: Mapping[str, list[str]]) -> None:
        words = entry["words"]
        forms: dict[str, dict[str, str]] = {"": {word: word for word in words}}
        if kind == "object":
            fixed = self._uncountable | self._always_plural
            forms = {
                "singular": {w: w for w in words if w not in fixed},
                "plural": {w: self._plural(w) for w in words if w not in fixed},
                "": {w: w for w in words if w in fixed},
            }
        elif kind == "action":
            endings: dict[str, Callable[[str], str]] = {"base": str, "s": with_s, "ing": with_ing}
            forms = {form: {w: ending(w) for w in words} for form, ending in endings.items()}
        before, after = frozenset(entry.get("before", ())), frozenset(entry.get("after", ()))
        for form, inflected in forms.items():
            keys = {shown: stem(word) for word, shown in inflected.items()}
            self._keys |= keys
            group = Group(kind, keys, form, before, after)
            for shown in keys:
                self.groups[shown].append(group)

    def _index_evidence(self, entries: Mapping[str, Any]) -> dict[str, frozenset[str]]:
        suggests: dict[str, set[str]] = defaultdict(set)
        for words in entries["alike"]:
            for word in words:
                suggests[self.key(word)].update(map(self.key, words))
        for word, signs in entries["signs"].items():
            for sign in signs:
                suggests[self.key(sign)].add(self.key(word))
        return {key: frozenset({key, *found}) for key, found in suggests.items()}


@functools.lru_cache(maxsize=4)
def load_tables(extension: str = "", name: str = "The word table") -> Tables:
    """The shipped tables, plus ``extension``: the text of a user's TOML file called ``name``."""
    entries: dict[str, Any] = {}
    for file in _SHIPPED:
        entries |= tomllib.loads((files(__package__) / "data" / file).read_text("utf-8"))
    entries = {section: _parsed(section, value, value) for section, value in entries.items()}
    try:
        for section, value in tomllib.loads(extension).items():
            _extend(entries, section, value)
    except ValueError as error:
        raise InputError(f"{name} cannot be used: {error}. See docs/negatives.md.") from error
    return Tables(entries)


def _extend(entries: dict[str, Any], section: str, value: object) -> None:
    if section not in entries:
        raise ValueError(f"it has a section '{section}', which is none of {', '.join(entries)}")
    shipped = entries[section]
    added = _parsed(section, value, shipped)
    if isinstance(shipped, dict):
        for word, words in added.items():
            shipped[word] = shipped.get(word, []) + words
    else:
        shipped += added


def _parsed(section: str, value: Any, like: object) -> Any:
    """A section's value with every word list split. ``like`` has the shape that it must have."""
    if isinstance(like, dict):
        if not isinstance(value, dict):
            raise ValueError(f"'{section}' must be a table, as in [{section}]")
        return {word.lower(): _words(section, words) for word, words in value.items()}
    if section in CRAFTED_KINDS:
        if not isinstance(value, list) or not all(_is_group(group) for group in value):
            raise ValueError(
                f"'{section}' must be a list of groups, each with 'words' and perhaps "
                "'before' or 'after'"
            )
        return [{key: _words(section, words) for key, words in g.items()} for g in value]
    if section == "alike":
        if not isinstance(value, list):
            raise ValueError("'alike' must be a list of word lists")
        return [_words(section, words) for words in value]
    return _words(section, value)


def _is_group(value: object) -> bool:
    return isinstance(value, dict) and "words" in value and value.keys() <= _GROUP_KEYS


def _words(section: str, value: object) -> list[str]:
    items = value.split(",") if isinstance(value, str) else value
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        raise ValueError(f"'{section}' has {value!r} where a list of words belongs")
    words = [" ".join(item.lower().split()) for item in items if item.strip()]
    if not words:
        raise ValueError(f"'{section}' has an empty list of words")
    return words


def _by_opening(entries: Iterable[str]) -> dict[tuple[str, str], list[list[str]]]:
    """The entries of several words, longest first, under the two words that they start with."""
    phrases = defaultdict(list)
    for entry in sorted(set(entries), key=lambda entry: (-len(entry), entry)):
        if len(words := entry.split()) > 1:
            phrases[words[0], words[1]].append(words)
    return dict(phrases)
