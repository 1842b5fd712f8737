"""Checks each claim of a caption against its picture, by asking a model about it."""
