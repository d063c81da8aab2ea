"""Classes that are large lists or hold some, and many classes that differ in one literal."""
