"""The studies, each declared once. No study imports another."""
