"""The kinds of damage that the simulator grows: where each lies, and what it is made of."""
