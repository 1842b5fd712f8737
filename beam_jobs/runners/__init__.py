"""Running a stage as a Beam pipeline: in this process, on local workers, or on a cluster."""
