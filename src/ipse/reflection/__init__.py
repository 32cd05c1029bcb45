"""Reflection: reviewing past turns, and proposing changes to the owner."""
