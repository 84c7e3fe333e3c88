"""What Python adds to the native clients for URLs. The bindings call these."""
