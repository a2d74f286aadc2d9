"""Tables, figures and pages. Nothing here computes a statistic."""
