"""Maps from scores to calibrated probabilities: temperature, vector, matrix, Dirichlet, beta."""
