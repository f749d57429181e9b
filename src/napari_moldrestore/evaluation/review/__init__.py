"""The places in a restoration that deserve a person's look."""
