"""The ways in which a class of strings is given: rules, a pattern, an automaton or a list."""
