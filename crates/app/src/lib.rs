//! toolgate as a library: the engine that the binary runs, for an agent written in Rust.
//!
//! [`Engine::builder`] joins the session, the gates, the handlers and the adapters. This judges a command under the
//! user's own policy, without running it:
//!
//! ```
//! use toolgate::Engine;
//! use toolgate::domain::{Host, HostContext, ToolCall};
//!
//! let engine = Engine::builder()?.start(HostContext::new(Host::Other, std::env::current_dir()?));
//! let verdict = engine.check(ToolCall::shell("git status && cat .env"))?;
//! println!("{}", verdict.decision());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! To prompt as well, give the builder a [`prompter`](EngineBuilder::prompter) and call [`Engine::tool_call`].

mod wiring;

pub use toolgate_domain as domain;
pub use wiring::{Engine, EngineBuilder};
