"""Takes over when a test has failed: confirms a case, shrinks it, names the cause and saves the evidence."""
