"""From a description to a flat model: channels, the builder that parts talk to, and the packed arrays."""
