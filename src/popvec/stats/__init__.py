"""Permutation, resampling, corrections and regression. Arrays go in and arrays come out; there are no words here."""
