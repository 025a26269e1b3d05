"""Executes planned jobs in the Deno engine."""
