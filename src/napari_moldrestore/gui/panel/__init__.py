"""What the dock has around its steps, and how the mouse, the keys and dropped files reach them."""
