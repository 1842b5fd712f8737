"""A caption's words as they are changed, and the edits that the changes come to."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from capvet.fixes.base import TextEdit
from capvet.fixes.fixer import Request
from capvet.language.lexicon import inflection
from capvet.language.parsing.structure import Word

_SPACE_BEFORE_MARK = re.compile(r" (?=[,.;:!?]|['’]s\b)")


@dataclass
class Draft:
    caption: str
    #: What stands in each changed word's place, which is nothing if it is cut.
    new: dict[Word, str] = field(default_factory=dict)
    #: The id of the rule that changed it.
    rules: dict[Word, str] = field(default_factory=dict)

    def copy(self) -> "Draft":
        return Draft(self.caption, dict(self.new), dict(self.rules))

    def text(self, word: Word) -> str:
        return self.new.get(word, self.caption[word.start : word.end])

    def has(self, word: Word) -> bool:
        return self.new.get(word) != ""

    def put(self, word: Word, text: str, rule: str) -> None:
        self.new[word], self.rules[word] = text, rule

    def respell(self, word: Word, text: str, rule: str) -> None:
        """Put in ``text`` with the word's own capitals."""
        if text != word.text:
            self.put(word, inflection.cased_like(self.caption[word.start : word.end], text), rule)

    def cut(self, words: Iterable[Word], rule: str) -> None:
        for word in words:
            self.put(word, "", rule)

    def written(self, words: Sequence[Word]) -> str:
        """Some adjacent words as they now stand."""
        pieces = []
        for before, word in itertools.pairwise([words[0], *words]):
            is_joined = before.end == word.start and self.has(before) and word not in self.new
            pieces += ["" if is_joined else " ", self.text(word)]
        return _SPACE_BEFORE_MARK.sub("", " ".join("".join(pieces).split()))

    def requests(self, words: Sequence[Word]) -> Iterator[Request]:
        """An edit for each run of changed words in a sentence."""
        for is_changed, group in itertools.groupby(words, self.new.__contains__):
            if is_changed:
                run = list(group)
                start, new = run[0].start, self.written(run)
                if new[:1] in tuple(",.;:"):
                    start = len(self.caption[:start].rstrip())
                elif new and run[0].text in ",;:":
                    new = f" {new}"
                yield self.rules[run[0]], TextEdit(start, run[-1].end, new)
