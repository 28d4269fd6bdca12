"""`compare`: several trials of each of several methods, at equal budgets."""
