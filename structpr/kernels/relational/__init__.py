"""Edit distances of trees and graphs, and guards."""
