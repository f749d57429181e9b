"""The one model of damage, which detection and restoration share. docs/see-through.md gives the whole method.

A measured spectrum is a paint seen through a Kubelka-Munk layer of a few substances, plus noise. Spectra are the logs
of a few wide bands. A stack of them is (bands, pixels) float32, and a stack of matrices (bands, bands, pixels), so
that compiled loops run along the pixels.
"""
