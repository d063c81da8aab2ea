"""The preferred alignment of each string with a class, and the fields that it marks."""
