"""Similar-news search."""
