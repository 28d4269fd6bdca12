"""Evolution: optimisers that only ask and tell, and know nothing of games."""
