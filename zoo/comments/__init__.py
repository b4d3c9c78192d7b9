"""Which comments are worth showing first, and how readers feel about each article."""
