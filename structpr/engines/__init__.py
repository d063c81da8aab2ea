"""The algorithms that score inputs against classes, and the plan that chooses among them."""
