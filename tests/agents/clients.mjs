// How each client is pointed at the scripted model, kept from calling home, and started; and what its tools are called.
const PROMPT = "Change the tax.";

const claudeCode = {
  program: "claude",
  files: () => ({ ".claude/settings.json": {} }),
  env: (url) => ({
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: "scripted",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    DISABLE_TELEMETRY: "1",
    DISABLE_AUTOUPDATER: "1",
  }),
  args: ["-p", PROMPT, "--permission-mode", "default", "--allowedTools", "Read,Edit,Bash,mcp__pillion,mcp__plugin_pillion_pillion"],
  read: (file_path) => ({ name: "Read", input: { file_path } }),
  edit: (file_path, old_string, new_string) => ({ name: "Edit", input: { file_path, old_string, new_string } }),
  shell: (command) => ({ name: "Bash", input: { command } }),
  pillion: (tool, input) => ({ name: `mcp__pillion__${tool}`, input }),
};

export const CLIENTS = {
  "claude-code": claudeCode,
  "claude-code-plugin": {
    ...claudeCode,
    install: (repository) => [
      ["plugin", "validate", repository],
      ["plugin", "marketplace", "add", repository],
      ["plugin", "install", "pillion@pillion"],
    ],
    pillion: (tool, input) => ({ name: `mcp__plugin_pillion_pillion__${tool}`, input }),
  },
  codex: {
    program: "codex",
    files: (url) => ({
      ".codex/config.toml": `model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
model_providers.scripted = { name = "scripted", base_url = "${url}/v1", wire_api = "responses" }
`,
    }),
    env: () => ({}),
    // A person approves the hooks with /hooks, which `exec` does not have.
    args: ["exec", "--skip-git-repo-check", "--sandbox", "danger-full-access", "--dangerously-bypass-hook-trust", PROMPT],
    edit: (file, old, changed) => ({
      name: "apply_patch",
      input: `*** Begin Patch\n*** Update File: ${file}\n@@\n-${old}\n+${changed}\n*** End Patch\n`,
    }),
    shell: (cmd) => ({ name: "exec_command", input: { cmd, login: false } }),
    pillion: (name, input) => ({ namespace: "mcp__pillion", name, input }),
  },
  gemini: {
    program: "gemini",
    files: () => ({
      ".gemini/settings.json": {
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        security: { auth: { selectedType: "gemini-api-key" } },
      },
    }),
    env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "scripted", GEMINI_CLI_TRUST_WORKSPACE: "true" }),
    args: ["--yolo", "--model", "gemini-2.5-pro", "--prompt", PROMPT],
    edit: (file_path, old_string, new_string) => ({ name: "replace", input: { file_path, old_string, new_string, instruction: PROMPT } }),
    shell: (command) => ({ name: "run_shell_command", input: { command } }),
    pillion: (tool, input) => ({ name: `mcp_pillion_${tool}`, input }),
  },
  "copilot-cli": {
    program: "copilot",
    files: () => ({ ".copilot/config.json": {} }),
    env: (url) => ({ COPILOT_PROVIDER_BASE_URL: `${url}/v1`, COPILOT_MODEL: "scripted", COPILOT_OFFLINE: "true", COPILOT_AUTO_UPDATE: "false" }),
    args: ["--allow-all-tools", "--no-auto-update", "--prompt", PROMPT],
    edit: (path, old_str, new_str) => ({ name: "edit", input: { path, old_str, new_str } }),
    shell: (command) => ({ name: "bash", input: { command, description: PROMPT } }),
    pillion: (tool, input) => ({ name: `pillion-${tool}`, input }),
  },
  opencode: {
    program: "opencode",
    files: (url) => ({
      ".config/opencode/opencode.json": {
        autoupdate: false,
        share: "disabled",
        lsp: false,
        formatter: false,
        model: "scripted/scripted",
        provider: { scripted: { npm: "@ai-sdk/openai-compatible", options: { baseURL: `${url}/v1` }, models: { scripted: {} } } },
      },
    }),
    env: () => ({ OPENCODE_DISABLE_MODELS_FETCH: "1", OPENCODE_DISABLE_DEFAULT_PLUGINS: "1", npm_config_offline: "true" }),
    // `opencode run` alone exits at the first stop. Its TUI keeps a server, as this does.
    serve: ["serve", "--hostname", "127.0.0.1", "--port", "0"],
    args: ["run", PROMPT, "--attach"],
    read: (filePath) => ({ name: "read", input: { filePath } }),
    edit: (filePath, oldString, newString) => ({ name: "edit", input: { filePath, oldString, newString } }),
    shell: (command) => ({ name: "bash", input: { command, description: PROMPT } }),
    pillion: (tool, input) => ({ name: `pillion_${tool}`, input }),
  },
};
