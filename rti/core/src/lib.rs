//! The HLA services as a deterministic state machine.
