"""What leaves the dashboard: downloads, the report, and what a shared link gives away."""
