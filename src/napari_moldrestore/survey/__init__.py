"""The condition survey: kinds of damage, their spots and areas, and what lies beneath them."""
