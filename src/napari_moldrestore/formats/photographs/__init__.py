"""Colour and grey photographs, alone or with an infrared one."""
