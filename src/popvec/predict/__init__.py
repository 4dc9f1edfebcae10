"""Token ids, or exact counts, into trained vectors: word2vec and GloVe."""
