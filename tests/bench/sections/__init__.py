"""One module for each section of `./dev bench`."""
