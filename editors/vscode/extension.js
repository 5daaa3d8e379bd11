// Starts `purecore lsp` and connects it to .pcore files and their YAML configs.
const fs = require("node:fs");
const path = require("node:path");
const vscode = require("vscode");
const { LanguageClient, State, TextDocumentSyncKind } = require("vscode-languageclient/node");

// YAML gets only these, so that PureCore is never taken for its formatter or its outline.
const CONFIG_FEATURES = {
  "textDocument/didOpen": {},
  "textDocument/didChange": { syncKind: TextDocumentSyncKind.Incremental },
  "textDocument/didClose": {},
  "textDocument/completion": {},
  "textDocument/hover": {},
  "textDocument/definition": {},
  "textDocument/codeAction": {},
};

let client;
let lastRestart = Promise.resolve();

function findProgram() {
  const configured = vscode.workspace.getConfiguration("purecore").get("path");
  const folders = vscode.workspace.isTrusted ? (vscode.workspace.workspaceFolders ?? []) : [];
  const inVenv = process.platform === "win32" ? ".venv/Scripts/purecore.exe" : ".venv/bin/purecore";
  const installed = folders.map((folder) => path.join(folder.uri.fsPath, inVenv)).find(fs.existsSync);
  return configured || installed || "purecore";
}

function serveConfigs() {
  const documentSelector = [{ scheme: "file", language: "yaml" }];
  for (const [method, options] of Object.entries(CONFIG_FEATURES)) {
    client.getFeature(method).register({ id: `yaml ${method}`, registerOptions: { documentSelector, ...options } });
  }
}

async function start(outputChannel) {
  const command = findProgram();
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "pcore" }));
  client = new LanguageClient("purecore", "PureCore", { command, args: ["lsp"] }, { documentSelector, outputChannel });
  // The client forgets what was registered whenever it starts the server again, as it does after a crash.
  client.onDidChangeState(({ newState }) => newState === State.Running && queueMicrotask(serveConfigs));
  try {
    await client.start();
  } catch (error) {
    const advice = "Install PureCore, or set purecore.path.";
    vscode.window.showErrorMessage(`Could not start "${command} lsp". ${advice} (${error.message ?? error})`);
  }
}

async function deactivate() {
  if (client?.isRunning()) {
    await client.stop();
  }
}

function activate(context) {
  const output = vscode.window.createOutputChannel("PureCore", { log: true });
  const restart = () => (lastRestart = lastRestart.then(deactivate).finally(() => start(output)).catch(output.error));
  context.subscriptions.push(
    output,
    vscode.commands.registerCommand("purecore.restart", restart),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("purecore.path") && restart()),
  );
  return restart();
}

module.exports = { activate, deactivate };
