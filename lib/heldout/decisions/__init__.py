"""From probabilities to actions: costs, thresholds, conformal sets and changed priors."""
