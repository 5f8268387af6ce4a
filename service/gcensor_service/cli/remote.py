"""The commands that call a running service."""

from gcensor_service.cli import datasets, jobs, serving

COMMANDS = (*datasets.COMMANDS, *jobs.COMMANDS, *serving.COMMANDS)
