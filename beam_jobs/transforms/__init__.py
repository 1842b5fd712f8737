"""The named transforms that jobs are made of.

Each public one takes either a user's rows, as dicts, or a job's parcels of Arrow rows. Both go
through the same plain function.
"""

from capvet.beam_jobs.runners.quiet import import_beam

import_beam()
