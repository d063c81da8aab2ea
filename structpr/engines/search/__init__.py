"""Finding every place where a class occurs in long texts."""
