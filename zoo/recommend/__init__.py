"""A list of articles for each reader, from what they and others have read up to this moment."""
