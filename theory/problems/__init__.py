"""One module a control problem, each declared through `theory.Problem`."""
