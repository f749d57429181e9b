"""Saved work and autosave, and how they know their scan again."""
