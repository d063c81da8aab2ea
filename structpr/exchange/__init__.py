"""The grammar files of other tools: JFLAP, NLTK, OpenFst, GraphML and regular expressions."""
