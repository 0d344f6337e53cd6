"""What every miner shares: a pass (`search`), its `index`, and which passes to make (`descent`)."""
