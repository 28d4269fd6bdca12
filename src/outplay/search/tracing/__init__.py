"""Recording a search step by step, by running its own kernel uncompiled and watching the functions that it calls."""
