"""From the chapters to a website."""
