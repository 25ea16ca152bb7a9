//! Grounding and a small reference planner for classical PDDL tasks.
