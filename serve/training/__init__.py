"""The training server: uploads, jobs, publishing and review."""
