"""Text that has been read and is kept: its records, their fields, and the folder that they are saved in."""
