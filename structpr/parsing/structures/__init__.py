"""Engines for what is more than a string: attributed strings, trees and graphs."""
