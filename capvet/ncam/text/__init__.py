"""From a batch of captions to flat arrays of tagged tokens, and patterns that search them."""
