//! The hooks of Claude Code, Codex and Gemini CLI, and the calls of OpenCode.
