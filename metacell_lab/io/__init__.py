"""Reads job inputs from an AnnData and from user files."""
