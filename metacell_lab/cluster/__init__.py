"""Runs a job's tasks on a Dask cluster. Nothing imports this package until `client=` is given."""
