// Random changes to a project. Each is the new text of one file and, for source, the same as edits for edit_forms.

const TOKEN = /#?"(?:[^"\\]|\\.)*"|;[^\n]*|\\.[^\s,()[\]{}";\\]*|[()[\]{}]|[^\s,()[\]{}";\\]+/gs;
const OPERATORS = [
  ["+", "-"], ["*", "quot"], ["<", ">="], [">", "<="], ["=", "not="], ["inc", "dec"], ["and", "or"], ["if", "if-not"],
  ["when", "when-not"], ["first", "last"], ["filter", "remove"], ["min", "max"], ["true", "false"], ["nil?", "some?"],
].flatMap(([one, other]) => [[one, other], [other, one]]);

export const tokens = (text) => [...text.matchAll(TOKEN)].filter(([token]) => token[0] !== ";");

/** Gives whole numbers below the one that it is given. */
export function seeded(seed) {
  return (below) => {
    seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0;
    return Math.floor((seed / 2 ** 32) * below);
  };
}

/** Every token and bracketed form, each with its parent. */
function forms(text) {
  const [all, open] = [[], []];
  for (const { 0: token, index } of tokens(text)) {
    if (")]}".includes(token)) {
      open.pop().end = index + 1;
      continue;
    }
    const form = { start: index, end: index + token.length, token, parent: open.at(-1), items: [] };
    form.parent?.items.push(form);
    all.push(form);
    if ("([{".includes(token)) open.push(form);
  }
  return all;
}

const head = (form) => form?.items[0]?.token;
const isDocstring = (form) => /^(def|ns$)/.test(head(form.parent)) && form !== form.parent.items.at(-1);

/** For each kind of change, all that a file allows: a form, and its new text or the form that it moves above. */
function candidates(text) {
  const all = forms(text);
  const top = all.filter((form) => !form.parent && form.token === "(" && /^\n?$/.test(text[form.start - 1] ?? ""));
  const movable = top.filter((form) => head(form) !== "ns");
  const literal = (form) => {
    if (/^\d+$/.test(form.token)) return String(Number(form.token) + 1);
    if (/^"./s.test(form.token) && !isDocstring(form)) return `"x${form.token.slice(1)}`;
    if (/^::?[a-z][\w-]*$/.test(form.token) && head(form.parent) !== "#?") return `${form.token}-x`;
  };
  const replaced = (change) => all.map((form) => ({ form, code: change(form) })).filter(({ code }) => code);
  const operators = new Map(OPERATORS);
  const isRequire = (form) => /^:(require|use|import)$/.test(head(form.parent)) && form !== form.parent.items[0];
  return {
    literal: replaced(literal),
    operator: replaced((form) => operators.get(form.token)),
    "deleted form": movable.map((form) => ({ form, code: "" })),
    "deleted require": all.filter((form) => isRequire(form) && form.token[0] !== "#").map((form) => ({ form, code: "" })),
    "reordered forms": movable.slice(1).map((form, index) => ({ form, above: movable[index] })),
    resource: replaced(literal),
  };
}

const KINDS = ["literal", "literal", "operator", "operator", "deleted form", "deleted require", "reordered forms", "resource"];

export function randomChange(files, random) {
  const pick = (items) => items[random(items.length)];
  const kind = pick(KINDS);
  const folder = kind === "resource" ? "resources/" : random(5) ? "src/" : "test/";
  const path = pick(Object.keys(files).filter((file) => file.startsWith(folder)));
  const text = files[path];
  const { form, code, above } = (text && pick(candidates(text)[kind])) ?? {};
  if (!form) return randomChange(files, random);
  const textOf = ({ start, end }) => text.slice(start, end);
  const at = (target) => {
    const lines = text.slice(0, target.start).split("\n");
    return { path, target: textOf(target), line: lines.length, column: [...lines.at(-1)].length + 1 };
  };
  if (above) {
    const swapped = textOf(form) + text.slice(above.end, form.start) + textOf(above);
    const edits = [{ ...at(above), op: "insert_before", code: textOf(form) }, { ...at(form), op: "delete" }];
    return { kind, path, edits, text: text.slice(0, above.start) + swapped + text.slice(form.end) };
  }
  const edits = [code ? { ...at(form), op: "replace", code } : { ...at(form), op: "delete" }];
  return { kind, path, edits, text: text.slice(0, form.start) + code + text.slice(form.end) };
}
