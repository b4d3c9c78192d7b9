"""How a comment feels: by the matcher, by SO-PMI, or by SO-PMI and an SVM."""
