// Run from the repository's root.
// typescript-eslint needs the compiler's JavaScript API, which ended with TypeScript 6, so `typescript` in this
// package is that one. The extension is type-checked and built by the TypeScript of its own package.json.
import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  { ignores: ["**/dist/"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  ...typescript.configs.strictTypeChecked.map((config) => ({ ...config, files: ["**/*.ts"] })),
  { files: ["**/*.ts"], languageOptions: { parserOptions: { projectService: true } } },
];
