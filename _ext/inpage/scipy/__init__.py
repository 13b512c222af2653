"""The few SciPy functions that the book needs, in NumPy. SciPy has no wheel for the browser."""
