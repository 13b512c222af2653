"""Python that runs in the reader's browser. There, `scipy` below is a package of its own."""
