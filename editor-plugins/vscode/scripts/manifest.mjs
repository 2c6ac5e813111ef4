// The manifest that ships: package.json with the server's tools added from tools.json.

const FOLDER = {
  type: "string",
  description: "Workspace folder's name. Only needed when Pillion runs in several.",
};

/**
 * @param {Record<string, any>} source The contents of package.json.
 * @param {Record<string, any>[]} tools The contents of tools.json.
 */
export function manifest(source, tools) {
  return {
    ...source,
    // `engines.node` is for building. What ships runs on VS Code's own Node.js.
    engines: { vscode: source.engines.vscode },
    scripts: undefined,
    devDependencies: undefined,
    contributes: { ...source.contributes, languageModelTools: tools.map(languageModelTool) },
  };
}

/** @param {Record<string, any>} tool */
function languageModelTool({ name, title, description, inputSchema, chatReference }) {
  if (inputSchema.properties?.folder) throw new Error(`${name} has an input named folder, which the extension uses.`);
  return {
    name: `pillion_${name}`,
    displayName: title,
    userDescription: title,
    modelDescription: description,
    toolReferenceName: chatReference?.replace(/^#/, "") ?? `clojure-${name.replaceAll("_", "-")}`,
    canBeReferencedInPrompt: true,
    icon: "$(plug)",
    tags: ["clojure"],
    when: "pillion.active",
    inputSchema: { ...inputSchema, properties: { ...inputSchema.properties, folder: FOLDER } },
  };
}
