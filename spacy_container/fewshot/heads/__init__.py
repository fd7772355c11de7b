"""What is learned from the examples' word vectors, as arrays."""
