"""How good probabilities are: proper scores, reliability, and out-of-distribution detection."""
