"""Untrusted search for proofs and counterexamples. The kernel checks what it finds."""
