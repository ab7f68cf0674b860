// The messages of `toolgate serve` that the extension reads.

export type Outcome =
  { outcome: "allow" | "defer"; wrapper?: string[] } | { outcome: "ask" | "block"; reason: string; stop?: boolean };

export interface Hidden {
  tools: string[];
  skills: string[];
}

export interface Prompt {
  prompt: number;
  kind: "permission" | "trust" | "review";
  title: string;
  text: string;
  choices: { id: string; label: string; input?: string }[];
  waiting: number;
  alert: string;
  request: object | null;
}

export interface Answer {
  choice: string | null;
  input?: string;
}

export type Tone = "plain" | "faint" | "frame" | "title" | "asked" | "accent" | "added" | "removed";

export interface Frame {
  lines: [Tone, string][][];
  answer: Answer | null;
}
