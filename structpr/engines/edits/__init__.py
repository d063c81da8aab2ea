"""The model of edits, and classes in which its steps are written out."""
