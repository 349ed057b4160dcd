"""The worker process, the job queue and run folders."""
