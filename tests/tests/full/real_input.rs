//! Real libraries, with every method woven, behave as they do with no agent.
