//! Trust and approvals, in the state folder.
