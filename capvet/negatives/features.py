"""What a blind judge sees of an edit: the features of a caption, less those of the edited one."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from capvet.negatives.hashing import Ints, combined
from capvet.negatives.sentence import Sentence
from capvet.negatives.slots import Candidate
from capvet.negatives.texts import Texts

#: The neighbours that make a feature with the edited word, by their offsets.
_WINDOWS = ((-1,), (1,), (-2,), (2,), (-2, -1), (-1, 1), (1, 2))
#: A word makes a pair with each other word up to this far away.
_REACH = 20
#: How much an imbalance costs in the word alone, in the word with its anchor, and in whether a
#: swap reads less fluently than its caption. In any other feature it costs 1.
_WORD_WORTH, _ANCHOR_WORTH, _FLUENCY_WORTH = 6.0, 2.0, 0.06
_COLUMNS = 1 << 22
#: Making the features of so many candidates at a time bounds the memory that it takes.
_CHUNK = 10_000


class Wording:
    """The words of a block's captions as numbers, from which features are made in bulk."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self._sentences = sentences
        self._ids = {".": 0}
        flat, starts = [0, 0], []
        for sentence in sentences:
            starts.append(len(flat))
            flat += [*map(self._id, sentence.words), 0, 0]
        self._words, self._starts = np.array(flat), np.array(starts)
        self._lengths = np.array([len(sentence.words) for sentence in sentences])

    def _id(self, word: str) -> int:
        return self._ids.setdefault(word, len(self._ids))

    def of_replacements(self, owners: Ints, candidates: Sequence[Candidate]) -> sparse.csr_array:
        """A row for each candidate. ``owners`` has the index of each one's caption.

        There are far too many to write out, so only the features of the changed words are made.
        """
        chunks = [slice(start, start + _CHUNK) for start in range(0, len(owners), _CHUNK)]
        parts = [self._changed(owners[chunk], candidates[chunk]) for chunk in chunks]
        return _without_singletons(sparse.vstack(parts, format="csr"))

    def _changed(self, owners: Ints, candidates: Sequence[Candidate]) -> sparse.csr_array:
        row, index, new, anchor = np.array(
            [
                (number, change.at, self._id(change.new), self._id(candidate.anchor))
                for number, candidate in enumerate(candidates)
                for change in candidate.changes
            ]
        ).T
        at = self._starts[owners[row]] + index
        room = {-1: index, 1: self._lengths[owners[row]] - index - 2}
        every = np.arange(len(row))
        # Which changes have a feature, what stands beside the word in it, and its worth.
        contexts = [(every, combined(0), _WORD_WORTH), (every, combined(1, anchor), _ANCHOR_WORTH)]
        for number, window in enumerate(_WINDOWS, 2):
            contexts.append((every, combined(number, *(self._words[at + o] for o in window)), 1))
        for distance in range(1, _REACH):
            for side in (-1, 1):
                has = every[distance <= room[side]]
                contexts.append((has, combined(-2, self._words[at[has] + side * distance]), 1))
        cells = [
            (
                row[which].astype(np.int32),
                (combined(context, words[which]) % _COLUMNS).astype(np.int32),
                np.full(len(which), sign * worth, np.float32),
            )
            for which, context, worth in contexts
            for words, sign in ((self._words[at], 1), (new, -1))
        ]
        rows, columns, values = map(np.concatenate, zip(*cells, strict=True))
        return sparse.csr_array((values, (rows, columns)), shape=(len(candidates), _COLUMNS))

    def of_swaps(self, owners: Ints, candidates: Sequence[Candidate]) -> sparse.csr_array:
        """The same for swaps, which are few, and change how many pairs of words are ordered."""
        pairs = zip(owners, candidates, strict=True)
        edited = [self._sentences[owner].edited(swap.changes)[0] for owner, swap in pairs]
        texts = Texts([*(sentence.text for sentence in self._sentences), *edited])
        own, swapped = (
            np.arange(len(self._sentences)),
            len(self._sentences) + np.arange(len(edited)),
        )
        _, fluency = texts.likelihoods(own, held_out=True)
        gap = (fluency[owners] - fluency[swapped]) * texts.length[owners]
        both = texts.features(np.concatenate([owners, swapped]))
        words = _without_singletons(both[: len(edited)] - both[len(edited) :])
        fluent = (_FLUENCY_WORTH * np.tanh(gap)).astype(np.float32)
        return sparse.hstack([words, fluent[:, None]], format="csr")


def _without_singletons(features: sparse.csr_array) -> sparse.csr_array:
    """Nothing can balance a feature that occurs once, and no judge can learn from it."""
    return features[:, np.flatnonzero(np.bincount(features.indices) > 1)]
