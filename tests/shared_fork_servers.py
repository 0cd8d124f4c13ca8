"""Imported by the process that commands are forked from, so that their children all come from the same servers."""

from clconform.harness.devices.forking import warm_up

warm_up()
