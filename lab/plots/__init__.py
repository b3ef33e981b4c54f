"""Figures of a log. `plotting` chooses among the plots in `measures` and `histories`.

`charts` holds the look and the marks that they share with the studies and the explorer.
"""
