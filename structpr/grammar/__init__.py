"""Rules, their Chomsky types, normal forms and generation."""
