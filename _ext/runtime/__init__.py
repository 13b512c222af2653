"""The Python and the editor that the site serves: fetching them, and packing them for the page."""
