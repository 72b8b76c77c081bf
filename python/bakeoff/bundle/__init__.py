"""The Python that bundles carry, and that bakeoff times.

A bundle's model.py and predict.py each stand alone, because the text of a module takes the place of the line
that imports from it. These modules and the backends' ship/model.py therefore import each other only by
`from MODULE import NAME` on one line, and their names must not clash.
"""
