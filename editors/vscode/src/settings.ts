import { homedir } from "node:os";
import { commands, env, workspace } from "vscode";
import { expand, type Places } from "./paths";

export const PATH_SETTING = "kerncast.path";
const PLATFORM_SETTING = "kerncast.platform";
const DIAGNOSTICS_SETTING = "kerncast.compilerDiagnostics";

export function currentPlaces(): Places {
  const first = workspace.workspaceFolders?.[0]?.uri;
  return {
    home: homedir(),
    folder: workspace.isTrusted && first?.scheme === "file" ? first.fsPath : undefined,
    searchPath: process.env.PATH ?? "",
  };
}

export function binarySetting(): string {
  return readText(PATH_SETTING);
}

export async function openBinarySetting(): Promise<void> {
  // Over SSH or WSL, the user's own tab does not list the settings of a machine.
  const command = env.remoteName ? "workbench.action.openRemoteSettings" : "workbench.action.openSettings";
  await commands.executeCommand(command, { query: `@id:${PATH_SETTING}` });
}

/** The options that the server reads, at its start and on each change. */
export function serverSettings(): { platform: string; compilerDiagnostics: string } {
  const platform = readText(PLATFORM_SETTING);
  return {
    // What cannot be expanded goes as it is, so that the server reports it.
    platform: expand(platform, currentPlaces()) ?? platform,
    compilerDiagnostics: readText(DIAGNOSTICS_SETTING),
  };
}

function readText(setting: string): string {
  // VS Code only warns about a value of the wrong type.
  const value = workspace.getConfiguration().get(setting);
  return typeof value === "string" ? value : "";
}
