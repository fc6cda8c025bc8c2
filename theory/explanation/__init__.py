"""Theorems as people read them. Nothing here is trusted, and nothing here decides a status."""
