"""From a pile of articles to its events, a watch on one subject, and the daily brief."""
