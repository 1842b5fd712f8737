"""Beam pipelines, runners and resume. ``ScoreCaptions`` is the one public name.

It is imported when first used: Beam takes seconds to load, and a large job's driver never needs it.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
