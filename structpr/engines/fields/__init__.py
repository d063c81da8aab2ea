"""Where the fields of a class lie in strings, and what they say once they are repaired."""
