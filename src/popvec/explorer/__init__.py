"""The page of `popvec explore`, and its server."""
