"""Beam pipelines, public transforms, runners and resume."""
