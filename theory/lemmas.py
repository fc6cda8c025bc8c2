"""The lemma library."""
