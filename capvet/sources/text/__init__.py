"""Records in text files: what all such formats share, then tables and lines."""
