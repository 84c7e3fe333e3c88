"""Ways to run Python in a process of its own."""
