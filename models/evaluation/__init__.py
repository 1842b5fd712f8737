"""Measuring a validator on captions that are known to be true or false."""
