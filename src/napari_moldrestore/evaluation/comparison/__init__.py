"""Running several methods on one scan, with the tables and the folder that show how they did."""
