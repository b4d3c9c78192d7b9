"""A deep network that turns a row of factors into one score. Comments, news value and recommendation share it."""
