"""Seeded random graphs that are valid TFLite."""
