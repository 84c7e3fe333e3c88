"""`FromSequence`, and the conversion of its items."""
