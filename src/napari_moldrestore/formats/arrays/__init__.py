"""Scans that are arrays in a MATLAB, HDF5 or NumPy file."""
