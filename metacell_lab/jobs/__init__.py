"""The public calls. Each module also registers the plans and results of its jobs."""
