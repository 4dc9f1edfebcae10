"""Related words for a search engine, and new terms for a thesaurus."""
