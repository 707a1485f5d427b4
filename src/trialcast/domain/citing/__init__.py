"""Whether a published sentence bears on a proposal, and which way it points."""
