"""Whether a comparison holds however traders learn, and whatever was set arbitrarily."""
