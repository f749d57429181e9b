"""The Spectra step."""
