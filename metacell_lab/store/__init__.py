"""Stores results and their provenance in an AnnData."""
