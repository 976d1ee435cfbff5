"""Models that turn texts into vectors, and the library that keeps track of them."""
