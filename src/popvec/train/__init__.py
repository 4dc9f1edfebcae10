"""Training vectors: word2vec on token ids, and GloVe on exact counts."""
