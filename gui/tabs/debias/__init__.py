"""The Debias tab: a page for each remedy, and one for the CRF."""
