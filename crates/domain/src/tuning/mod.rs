//! The vocabulary of making a policy better: logged calls, suggestions, differences and findings.
