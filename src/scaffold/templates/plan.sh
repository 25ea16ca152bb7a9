#!/bin/sh
# Start your planner here, or name it in `command` and remove this file.
echo "No planner is set up to solve $2 of $1, and to write its plan to $3." >&2
exit 1
