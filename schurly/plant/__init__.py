"""What `schurly plant` says about a plant: as text, as JSON and as a page."""
