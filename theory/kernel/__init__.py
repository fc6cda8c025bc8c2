"""The trusted part: syntax, normal forms, rules, axioms and the exact checker."""
