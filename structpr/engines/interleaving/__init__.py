"""The engine for rules with `||` whose branches are too many to multiply out."""
