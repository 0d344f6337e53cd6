"""What a file holds, and the views that it gives."""
