"""Libraries of reference spectra."""
