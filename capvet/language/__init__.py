"""English as captions use it: tokens, tags, word forms, phrases, and patterns that search them."""
