//! Reads PDDL and validates plans and FOND policies.
