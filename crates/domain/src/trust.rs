//! What trusting a project means, and the store that remembers it.
