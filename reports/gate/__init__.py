"""From results to verdicts: the gate, baselines, and comparing and joining runs."""
