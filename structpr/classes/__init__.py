"""What a grammar file says: its classes and settings, and what a body and a domain must offer."""
