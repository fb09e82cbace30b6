"""One `fit`: a method and a view of the data give a record."""
