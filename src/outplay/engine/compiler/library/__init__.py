"""What stands for Python's and NumPy's own functions in compiled code. Most of it is Python that is inlined."""
