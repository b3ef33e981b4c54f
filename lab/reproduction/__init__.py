"""What runs the studies of `whorf.lab.studies`, and reports on them.

`reproducing` plays each `study` and collects its `claims` as `findings`, which `pages` writes out.
"""
