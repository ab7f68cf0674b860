// Starts a shell call through toolgate's wrapper, which runs it in the sandbox.

/** What a `shellCommandPrefix` may define that does not pass to another process. */
const SHELL_STATE = /\b(alias|function|shopt|setopt|set|source)\b|\(\)|(^|[\s;])\.\s/;

/** @param {string} word */
const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/**
 * The command for Pi to run in place of `line`. `$0` is the shell that Pi starts.
 * @param {string[]} wrapper
 * @param {string} line
 * @param {string | undefined} prefix Pi runs it before the wrapper, so its aliases and options must be set again inside.
 */
export function wrapped(wrapper, line, prefix) {
  const before = prefix && SHELL_STATE.test(prefix) ? ["--before", prefix] : [];
  return `exec ${[...wrapper, ...before].map(quote).join(" ")} --shell "$0" -c ${quote(line)}`;
}
