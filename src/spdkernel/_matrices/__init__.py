"""Functions, distances and means of stacks of matrices."""
