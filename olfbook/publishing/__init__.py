"""From the chapters to a website, a PDF and the editions for a course."""
