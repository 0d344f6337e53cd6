"""What a method declares, takes and gives."""
