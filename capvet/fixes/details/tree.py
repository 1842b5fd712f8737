"""A sentence as a tree, whose nodes say which of their parts they can do without."""

from dataclasses import dataclass, field
from typing import Literal

from capvet.fixes.details.chunks import END, Chunk
from capvet.language.parsing.structure import Word

Kind = Literal["clause", "list", "noun", "verb", "preposition", "adjective", "aside", "other"]


@dataclass(eq=False)
class Node:
    kind: Kind
    #: All that it spans.
    words: list[Word]
    #: It cannot stand if one of these is false, or if one of ``needs`` goes.
    own: list[Chunk] = field(default_factory=list)
    needs: list["Node"] = field(default_factory=list)
    #: Any of these can go: a list's items, a noun's modifiers, a clause's asides.
    extras: list["Node"] = field(default_factory=list)
    needs_an_extra: bool = False

    @property
    def head(self) -> Chunk:
        return self.own[-1] if self.own else END

    @property
    def parts(self) -> list["Node"]:
        """From left to right."""
        return sorted([*self.needs, *self.extras], key=lambda part: part.words[0].at)

    @property
    def items(self) -> list["Node"]:
        return self.extras if self.kind == "list" else [self]
