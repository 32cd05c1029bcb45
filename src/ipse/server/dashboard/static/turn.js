// One turn, explained: what was injected, what slipped, and what was done.

import { facts, h, tag, written } from "./dom.js";
import { clipped, count, moment, score, spelled } from "./words.js";

export const MARKS = {
  correction: { tone: "correction", names: ["correction"] },
  compaction: { tone: "compaction", names: ["compaction"] },
  model_switch: { tone: "switch", names: ["model switch", "model switches"] },
};
const ACTIONS = {
  mild_reinforce: "A reminder of who it is, and of what to mend.",
  moderate_refresh: "A fuller reminder of its voice, and a warning not to imitate the slip.",
  severe_rebase: "A reminder with its voice and its rules. Drifted replies may be hidden.",
};
// The sources of the notes that end a block, in this order. Each of them is one line.
const CORRECTION = "the correction";
const LANGUAGE = "the language";

// Above this consistency, a reply is itself no cause for a correction.
const STEADY = 0.85;

/** Not every correction follows a slip: a new model or a user's steering calls for one too. */
const slipped = (turn) =>
  turn.reading.violations.length + faulted(turn.probes).length > 0 || drifted(turn);

/** A verdict lowers the consistency of the turn that it arrives in, but is another reply's slip. */
function drifted({ reading: { action, consistency, reasons }, odd_habits: odd }) {
  const inherits = reasons.some((reason) => reason.startsWith("the judge faulted"));
  return action !== "none" && consistency <= STEADY && (odd.length > 0 || !inherits);
}

/** The judge answers after the reading is made, so the rules that it found broken are not in it. */
const faulted = (probes) => [...new Set(probes.flatMap(({ verdict }) => verdict?.broken ?? []))];

export const toneOf = (turn) => (slipped(turn) ? "slip" : "neutral");

export function described(turn) {
  const sync = turn.reading.sync_score;
  return [
    `Turn ${turn.number}: ${sync === null ? "still learning" : score(sync)}`,
    ...(slipped(turn) ? ["slip"] : []),
    ...turn.marks.map((mark) => MARKS[mark].names[0]),
  ].join(", ");
}

/** `next` is the turn after it, if there is one yet. */
export function inspection(turn, next, steps) {
  const { reading } = turn;
  const marks = turn.marks.map((mark) => tag(spelled(mark), MARKS[mark].tone));
  const part = (title, content) => h("div.part", h("h3", title), h("div", content));
  return [
    h("div.spread", h("div.tags", h("h2", `Turn ${turn.number}`), marks), h("div.tags", steps)),
    part("What was injected", injected(turn)),
    part("What slipped", slips(turn)),
    part("What was done", done(turn, next)),
    turn.probes.length > 0 && part("The judge", turn.probes.map(verdict)),
    turn.tool_calls.length > 0 &&
      part("Tool calls", written("pre", clipped(JSON.stringify(turn.tool_calls, null, 2), 5000))),
    facts({
      SyncScore: reading.sync_score === null ? "still learning" : score(reading.sync_score),
      Consistency: score(reading.consistency),
      Model: turn.model && h("bdi", turn.model),
      Persona: turn.persona_version && `version ${turn.persona_version}`,
      Time: moment(turn.at),
    }),
  ];
}

function slips(turn) {
  const { reading, probes, odd_habits: odd } = turn;
  const { violations, reasons, unchecked } = reading;
  const tone = slipped(turn) ? "slip" : "correction";
  // These are shown already, as the violations and among the figures.
  const others = reasons.filter(
    (reason) => !/^(broke a rule:|consistency is|SyncScore is)/.test(reason),
  );
  const why = violations.length || others.length ? others : reasons;
  const watched = odd.filter((habit) => !reasons.includes(habit));
  const found = [
    ...violations.map(({ rule, detail }) =>
      h("div.broken", written("p", rule), written("p.quiet", detail)),
    ),
    ...faulted(probes).map((rule) =>
      h("div.broken", written("p", rule), h("p.quiet", "found by the judge")),
    ),
    why.length > 0 &&
      h(
        "div.tags",
        why.map((reason) => tag(h("bdi", reason), tone)),
      ),
    watched.length > 0 && written("p", `Odd, but not yet counted as drift: ${watched.join("; ")}.`),
  ];
  return [
    !slipped(turn) && !watched.length && h("p", "Nothing that was checked."),
    found,
    unchecked.length > 0 &&
      h(
        "details.quiet",
        h("summary", `${count(unchecked.length, "rule")} that no program can check`),
        h(
          "ul",
          unchecked.map((rule) => written("li", rule)),
        ),
      ),
  ];
}

function done({ reading: { action }, probes }, next) {
  if (action === "none") {
    const late = "The judge's finding goes with the first message after it arrives.";
    return h("p", faulted(probes).length > 0 ? late : "No correction was made.");
  }
  const what = h("p", h("strong", `${spelled(action)}. `), ACTIONS[action]);
  if (!next) return [what, h("p.quiet", "It is due with the next message.")];
  if (!next.sources.includes(CORRECTION)) {
    return [what, h("p.quiet", `It was called for, but turn ${next.number} did not carry it.`)];
  }
  const sync = next.reading.sync_score;
  const result = `${slipped(next) ? "slipped again" : "held"}${sync === null ? "" : ` at ${score(sync)}`}`;
  const linesOf = (source) => next.sources.filter((each) => each === source).length;
  const ending = unwrapped(next.injected)
    .split("\n")
    .slice(-linesOf(CORRECTION) - linesOf(LANGUAGE));
  return [
    what,
    next.injected && written("p.notes.correction", ending.join("\n")),
    h("p.quiet", `Sent with turn ${next.number}, which ${result}.`),
  ];
}

/** A block of notes, without the markers that enclose every one. */
const unwrapped = (text) => text.split("\n").slice(1, -1).join("\n");

function injected({ injected: text, cuts }) {
  return [
    text ? written("p.notes.muted", unwrapped(text)) : h("p", "No notes went with this message."),
    cuts.length > 0 &&
      written("p.quiet", `Left out for lack of room: ${[...new Set(cuts)].join("; ")}.`),
  ];
}

function verdict({ tier, outcome, verdict: found }) {
  if (!found) {
    // "Failed" alone would read as a verdict on the reply.
    const why = outcome === "failed" ? "the judge gave no usable answer" : outcome;
    return written("p", `${spelled(tier)} probe: ${why}`);
  }
  const said = [
    ...found.broken.map((rule) => `broke ${rule}`),
    ...Object.entries(found.scores).map(([aspect, value]) => `${aspect} ${score(value)}`),
  ];
  return written("p", `${spelled(tier)} probe: ${said.join("; ") || "nothing found"}`);
}
