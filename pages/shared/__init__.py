"""What several pages draw or read alike."""
