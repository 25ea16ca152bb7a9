//! Starts a planner, limits and measures its process tree, and reports.
