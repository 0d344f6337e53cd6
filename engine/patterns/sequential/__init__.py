"""What the methods on ordered events share: timing, matching and mining."""
