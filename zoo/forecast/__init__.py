"""How a series of counts will run, from its history."""
