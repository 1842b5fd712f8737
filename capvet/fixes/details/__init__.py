"""Fixes of what the picture contradicts: a false word is replaced, or its phrase is cut out."""

from capvet.fixes.details.rechecking import Claims, Rows, fix_and_recheck, fix_details

__all__ = ["Claims", "Rows", "fix_and_recheck", "fix_details"]
