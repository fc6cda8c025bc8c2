"""Notebooks, the ledger and reports as offline HTML.

`build` is the entry for a whole site and `report` for a single page. Both are made of `parts`.
"""
