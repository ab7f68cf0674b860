// Where toolgate and Pi are installed.

import { existsSync, readFileSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";

/**
 * How to start the server. It is read at each start, so that `toolgate install pi` also fixes a running Pi.
 * @returns {{ path: string, arguments: string[] }}
 */
export function server() {
  return JSON.parse(readFileSync(join(dirname(fileURLToPath(import.meta.url)), "binary.json"), "utf8"));
}

/**
 * The folders of Pi's own package and of the packages beside it.
 * @returns {string[]}
 */
export function installFolders() {
  const given = process.env.PI_PACKAGE_DIR;
  if (given && isAbsolute(given)) return [given];
  const script = process.argv[1];
  const entry = realpathSync(script && existsSync(script) ? script : process.execPath);
  let folder = dirname(entry);
  for (; folder !== dirname(folder); folder = dirname(folder)) {
    if (basename(folder) === "node_modules") return [folder];
  }
  // A compiled Pi has its docs beside it. Any other script is somebody's own program, with Pi as a library.
  return existsSync(join(dirname(entry), "docs", "extensions.md"))
    ? ["docs", "examples", "README.md"].map((name) => join(dirname(entry), name))
    : [];
}
