// Starts `structpr lsp`, and starts it again when its settings change.

const { commands, window, workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;
let turn = Promise.resolve();

async function stop() {
  if (client?.isRunning()) await client.dispose();
  client = undefined;
}

async function explain(command) {
  const message = `"${command} lsp" did not start. Install structpr with its editor extra, or set its path.`;
  if (await window.showErrorMessage(message, "Set the path")) {
    commands.executeCommand("workbench.action.openSettings", "structpr.path");
  }
}

async function start(outputChannel) {
  await stop();
  if (!workspace.isTrusted) return;
  const settings = workspace.getConfiguration("structpr");
  const command = settings.get("path");
  const server = { command, args: ["lsp", ...settings.get("arguments")] };
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "spr" }));
  client = new LanguageClient("structpr", "structpr", server, { documentSelector, outputChannel });
  await client.start().catch(() => void explain(command));
}

exports.activate = (context) => {
  const output = window.createOutputChannel("structpr", { log: true });
  const restart = () => (turn = turn.then(() => start(output)));
  context.subscriptions.push(
    output,
    workspace.onDidGrantWorkspaceTrust(restart),
    workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("structpr") && restart()),
  );
  restart();
};

exports.deactivate = () => turn.then(stop);
