"""What only builds and publishes the site. It is not part of the wheel."""
