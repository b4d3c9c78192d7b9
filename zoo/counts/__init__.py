"""What `spread` and `forecast` share: the networks that predict a count and its range."""
