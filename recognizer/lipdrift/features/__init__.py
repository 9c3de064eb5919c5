"""From measurements to features: the kinds of measurement, and the front end."""
