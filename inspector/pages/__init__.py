"""Each page of the product as a document, for the window, the terminal and reports alike."""
