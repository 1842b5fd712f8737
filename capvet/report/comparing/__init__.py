"""Comparing groups of scored captions. Memory does not grow with the rows.

One pass deals the rows' scores into temporary files by picture. Every figure is a sum over
pictures, so each file is read alone and the sums are added up.
"""
