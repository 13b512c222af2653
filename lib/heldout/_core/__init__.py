"""What every method needs: input checks, types, warnings, ranks, progress and safe writing."""
