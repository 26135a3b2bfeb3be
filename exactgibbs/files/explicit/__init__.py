"""The explicit formats of the model checkers PRISM and Storm, for discrete-time chains.

These files run to millions of lines, most of which differ only in the numbers of their states. So
each reader cuts those numbers out with one regular expression, and parses what is left of a line or
a state once, however often it comes up.
"""
