"""Ways to compare what a loader gives with an independent reference."""
