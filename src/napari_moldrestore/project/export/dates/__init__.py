"""The record of two dates, and the measure of a restoration against a real cleaning."""
