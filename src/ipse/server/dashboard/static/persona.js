// The Persona view: what was understood, OCEAN, the versions, and what reflection proposes.

import { diff } from "./diff.js";
import { card, facts, field, h, heading, menu, svg, tag, written } from "./dom.js";
import { problem, region } from "./feedback.js";
import { proposals } from "./proposals.js";
import { day, score, spelled } from "./words.js";

// Where each corner's label stands, clockwise from the top.
const LABELS = [
  [0, -104],
  [136, -28],
  [62, 84],
  [-62, 84],
  [-122, -28],
];

export async function persona(soul) {
  const found = await soul.api.get("persona");
  const { version, ocean } = found.persona;
  const cuts = found.cut.map(
    ({ file, heading: name }) => `"${name}" of ${file} is cut to fit the budget.`,
  );
  return [
    heading(`Persona, version ${version}`, h("bdi", found.persona.name ?? soul.name)),
    found.fault && problem(new Error(`The last good version is in use. ${found.fault}`)),
    [...found.warnings, ...cuts].map((warning) => written("p.caution", warning)),
    h(
      "div.columns",
      h("div.stack", understood(found), versions(soul)),
      h("div.stack", card("OCEAN", pentagon(ocean)), proposals(soul)),
    ),
  ];
}

function understood({ persona: state, format, text, tokens, budget }) {
  const voice = state.voice_markers;
  const part = (title, content) => content && h("div.part", h("h3", title), h("div", content));
  const list = (texts, kind = "li") =>
    texts.length > 0 &&
    h(
      "ul.listed",
      texts.map((each) => written(kind, each)),
    );
  const chips = (texts, tone) =>
    texts.length > 0 &&
    h(
      "div.tags",
      texts.map((each) => tag(h("bdi", each), tone)),
    );
  const manner = [
    voice.avg_sentence_length && `About ${voice.avg_sentence_length} words a sentence`,
    voice.vocabulary_tier && `Vocabulary: ${voice.vocabulary_tier}`,
    voice.hedging_level && `Hedging: ${voice.hedging_level}`,
  ];
  return card(
    "What was understood",
    state.identity_statement
      ? written("p.identity", state.identity_statement)
      : h("p.quiet", "No identity statement was found."),
    part("Archetype", state.archetype && written("p", state.archetype)),
    part(
      "Hard rules",
      list(state.hard_rules.map(({ rule }) => rule)) || h("p.quiet", "None was found."),
    ),
    part("Values", chips(state.values, "neutral")),
    part("Traits", list(state.traits.map((trait) => trait.description || trait.dimension))),
    part("Voice", list(manner.filter(Boolean))),
    part("Mannerisms", chips(voice.mannerisms, "neutral")),
    part("Often says", chips(voice.signature_phrases, "neutral")),
    part("Never says", chips(voice.forbidden_phrases, "slip")),
    part("Humour", list(state.humor.patterns)),
    part("Towards people", list(state.relational.preferences)),
    part("Sounds like", list(state.reference_samples, "li.sample")),
    facts({
      Format: format,
      Size: `about ${tokens.toLocaleString()} of ${budget.toLocaleString()} tokens`,
    }),
    h("details", h("summary", "The persona's own words"), written("pre", text)),
  );
}

function pentagon(ocean) {
  const traits = Object.entries(ocean);
  const corner = (place, reach) => {
    const angle = (2 * Math.PI * place) / traits.length;
    return [80 * reach * Math.sin(angle), -80 * reach * Math.cos(angle)];
  };
  const outline = (reach) =>
    traits.map(([, value], place) => corner(place, reach ?? value)).join(" ");
  const labels = traits.map(([name, value], place) => {
    const [x, y] = LABELS[place];
    return [
      svg("text", { x, y }, spelled(name)),
      svg("text.value", { x, y: y + 15 }, score(value)),
    ];
  });
  const label = traits.map(([name, value]) => `${name} ${score(value)}`).join(", ");
  return svg(
    "svg.ocean",
    { viewBox: "-190 -118 380 222", role: "img", "aria-label": label },
    [0.25, 0.5, 0.75, 1].map((reach) => svg("polygon", { points: outline(reach) })),
    svg("polygon.shape", { points: outline() }),
    labels,
  );
}

function versions(soul) {
  const content = region("div.stack", async () => {
    const { items } = await soul.api.get("versions");
    if (items.length === 1) {
      return h(
        "p.quiet",
        `One version, of ${day(items[0].at)}. Each edit and each approved proposal adds one.`,
      );
    }
    const pair = { old: items.at(-2).version, new: items.at(-1).version };
    const changes = region("div.stack", async () => {
      const between = items.filter(({ version }) => version > pair.old && version <= pair.new);
      const lost = between.flatMap((each) =>
        each.lost.map((rule) => `Version ${each.version} lost a rule: ${rule}`),
      );
      return [
        lost.map((text) => written("p.caution", text)),
        diff((await soul.api.get("diff", pair)).diff),
      ];
    });
    const choices = items
      .map(({ version, at }) => [version, `Version ${version}, ${day(at)}`])
      .reverse();
    const picker = (side) =>
      menu(choices, pair[side], (version) => {
        pair[side] = Number(version);
        changes.reload();
      });
    return [h("div.tools", field("From", picker("old")), field("To", picker("new"))), changes];
  });
  return card("Versions", content);
}
