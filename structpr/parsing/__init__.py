"""The engines that score strings against one class, and the choice among them."""
