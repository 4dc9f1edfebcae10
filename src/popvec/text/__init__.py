"""Files and Python objects into blocks of token ids."""
