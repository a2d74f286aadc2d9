"""Pure functions that draw conclusions from results. They do no input, output or plotting."""
