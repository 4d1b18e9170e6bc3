import { commands, type ExtensionContext, type TextDocument, workspace } from "vscode";
import { needsServer } from "./documents";
import { Server } from "./server";
import { PATH_SETTING } from "./settings";

let running: Server | undefined;

export function activate(context: ExtensionContext): void {
  const server = (running = new Server());
  // Stays true after a failed start, so that a missing binary is reported once and not for each file.
  let wanted = false;

  const restart = () => {
    wanted = true;
    return server.restart();
  };
  const restartIfWanted = () => {
    if (wanted) void restart();
  };
  const startIfNeeded = (document: TextDocument) => {
    if (!wanted && needsServer(document)) void restart();
  };

  context.subscriptions.push(
    commands.registerCommand("kerncast.restart", restart),
    workspace.onDidOpenTextDocument(startIfNeeded),
    workspace.onDidChangeTextDocument(({ document }) => {
      startIfNeeded(document);
    }),
    // Trust changes what `${workspaceFolder}` means, even when no setting changes.
    workspace.onDidGrantWorkspaceTrust(restartIfWanted),
    workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration(PATH_SETTING)) restartIfWanted();
    }),
  );
  workspace.textDocuments.forEach(startIfNeeded);
}

export async function deactivate(): Promise<void> {
  await running?.dispose();
}
