"""Models of any number of nodes, in the shapes that invite a quadratic step.

They are put together as bytes, which is ten times as fast as through each format's library.
"""
