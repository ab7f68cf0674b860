// Shows toolgate's questions. In a terminal toolgate lays the dialog out and reads the keys; this paints it.

/** @import { ExtensionContext, Theme, ThemeColor } from "@earendil-works/pi-coding-agent" */
/** @import { Answer, Frame, Prompt, Tone } from "./protocol.js" */
/** @typedef {(view: { prompt: number, columns: number, rows: number, key?: string }) => Promise<Frame>} Draw */

/** What Pi keeps for itself: its footer, the working indicator and a little of the transcript. */
const ROWS_FOR_PI = 7;
/** How often an open dialog is drawn anew, for the count of waiting calls and for hints that lapse. */
const REDRAW_MS = 250;

/** @type {Record<Tone, ThemeColor>} */
const COLOURS = {
  plain: "text",
  faint: "muted",
  frame: "border",
  title: "text",
  asked: "warning",
  accent: "accent",
  added: "toolDiffAdded",
  removed: "toolDiffRemoved",
};

/**
 * @param {ExtensionContext} ctx
 * @param {Prompt} prompt
 * @param {Draw} draw
 * @param {AbortSignal} signal Withdraws the question.
 * @returns {Promise<Answer>}
 */
export function show(ctx, prompt, draw, signal) {
  return ctx.mode === "tui" ? showDialog(ctx, prompt, draw, signal) : showList(ctx, prompt, signal);
}

/** Says what needs no answer, with or without a UI. @param {ExtensionContext} ctx @param {string} text */
export function tell(ctx, text) {
  if (ctx.hasUI) ctx.ui.notify(text, "error");
  else process.stderr.write(`${text}\n`);
}

/** @param {ExtensionContext} ctx @param {Prompt} prompt @param {AbortSignal} signal @returns {Promise<Answer>} */
async function showList(ctx, { text, choices, waiting }, signal) {
  const options = { signal, blockedKind: /** @type {const} */ ("permission") };
  const title = waiting > 0 ? text.replace(/$/m, ` (${waiting} more waiting)`) : text;
  const labels = choices.map(({ label }) => label);
  const choice = choices[labels.indexOf((await ctx.ui.select(title, labels, options)) ?? "")];
  return { choice: choice?.id ?? null, input: choice?.input && (await ctx.ui.input(choice.input, "", options)) };
}

/** @param {Theme} theme @param {[Tone, string]} span */
function paint(theme, [tone, text]) {
  return theme.fg(COLOURS[tone], tone === "title" || tone === "asked" ? theme.bold(text) : text);
}

/** @type {typeof show} */
function showDialog(ctx, { prompt, kind, title, alert }, draw, signal) {
  /** @type {Parameters<typeof ctx.ui.custom<Answer>>[0]} */
  const component = (tui, theme, _keybindings, done) => {
    const dismiss = () => done({ choice: null });
    /** @type {{ columns: number, lines: Frame["lines"] }} */
    let drawn = { columns: 0, lines: [] };
    let columns = 0;
    const update = (/** @type {string | undefined} */ key) => {
      if (columns === 0) return;
      const view = { prompt, columns, rows: Math.max(tui.terminal.rows - ROWS_FOR_PI, 8), key };
      draw(view).then(({ lines, answer }) => {
        if (answer) return done(answer);
        if (view.columns === drawn.columns && JSON.stringify(lines) === JSON.stringify(drawn.lines)) return;
        drawn = { columns: view.columns, lines };
        tui.requestRender();
      }, dismiss);
    };
    const redrawing = setInterval(() => update(undefined), REDRAW_MS).unref();
    signal.addEventListener("abort", dismiss);
    tui.terminal.write(alert);
    return {
      render(width) {
        if (width !== columns) {
          columns = width;
          update(undefined);
        }
        // Pi exits on a line that is too wide, so a dialog drawn for a wider window is not shown.
        if (drawn.columns > width) return [];
        return drawn.lines.map((line) => line.map((span) => paint(theme, span)).join(""));
      },
      handleInput: update,
      invalidate() {},
      dispose() {
        columns = 0;
        clearInterval(redrawing);
      },
    };
  };
  return ctx.ui.custom(component, kind === "review" ? {} : { blocked: { kind: "permission", message: title } });
}
