"""The nearest entry of a large list, through an index of what edits leave of its entries."""
