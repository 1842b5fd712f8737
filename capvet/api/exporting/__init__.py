"""The parts of ``capvet export``: which rows, in what format, and where."""
