"""What describes a document: metadata, dates, numbers and conditions on them."""
