"""The command line and the notes builder."""
