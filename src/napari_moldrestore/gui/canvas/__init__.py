"""What is drawn in napari's canvas: our layers, the scan's pictures, and before against after."""
