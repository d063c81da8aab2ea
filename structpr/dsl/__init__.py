"""The grammar language: `.spr` text in and out."""
