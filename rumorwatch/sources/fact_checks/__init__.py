"""Published fact-checks in, and a desk's own verdicts out."""
