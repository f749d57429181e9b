"""White and dark references: finding them, measuring them, and calibrating a scan with them."""
