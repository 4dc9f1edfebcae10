"""Related words for search engines and thesauri."""
