"""Text as SigLIP's text tower takes it. Both generations were trained on lower case."""

import numpy as np
from numpy.typing import NDArray

from capvet.models.pretrained.checkpoint import Checkpoint
from capvet.models.pretrained.inputs import Vocabulary
from capvet.models.pretrained.siglip.config import TowerConfig

# No character of ASCII is more than one token. Those beside them mark the start and the end.
_ADDED_TOKENS = 3


class Tokenizer(Vocabulary):
    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        self._pad = self.id_of(checkpoint.settings("tokenizer_config.json")["pad_token"])
        self.limit = TowerConfig.of(checkpoint, "text").max_position_embeddings

    def fits(self, text: str) -> bool:
        """Whether the text tower can read the whole of ``text``."""
        is_short = text.isascii() and len(text) <= self.limit - _ADDED_TOKENS
        return is_short or len(self.ids(text)) <= self.limit

    def cut(self, ids: list[int]) -> list[int]:
        """At most ``limit`` tokens, the end token kept. Validators split long text before this."""
        return [*ids[:-1][: self.limit - 1], ids[-1]]

    def padded(self, ids: list[int]) -> NDArray[np.int32]:
        """Exactly ``limit`` tokens: the tower attends to padding, so its length matters."""
        kept = self.cut(ids)
        return np.array(kept + [self._pad] * (self.limit - len(kept)), np.int32)
