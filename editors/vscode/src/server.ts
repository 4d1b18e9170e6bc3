import { type ChildProcess, spawn } from "node:child_process";
import { window } from "vscode";
import { LanguageClient, RevealOutputChannelOn } from "vscode-languageclient/node";
import { findBinary, probeServer, type Problem } from "./binary";
import { DOCUMENT_SELECTOR } from "./documents";
import { describeProblem } from "./messages";
import { binarySetting, currentPlaces, openBinarySetting, serverSettings } from "./settings";

const EXIT_GRACE_MS = 2000;

/** The life of the `kerncast lsp` process. */
export class Server {
  private readonly output = window.createOutputChannel("kerncast");
  private client: LanguageClient | undefined;
  private child: ChildProcess | undefined;
  private queue = Promise.resolve();

  restart(): Promise<void> {
    return this.inTurn(async () => {
      await this.stop();
      await this.start();
    });
  }

  async dispose(): Promise<void> {
    await this.inTurn(() => this.stop());
    this.output.dispose();
  }

  /** Runs steps one after another, because overlapping restarts would leave two servers. */
  private inTurn(step: () => Promise<void>): Promise<void> {
    this.queue = this.queue.then(step).catch((error: unknown) => {
      this.output.appendLine(String(error));
    });
    return this.queue;
  }

  private async start(): Promise<void> {
    const places = currentPlaces();
    const file = findBinary(binarySetting(), places);
    const binary = file.kind === "found" ? await probeServer(file.path) : file;
    if (binary.kind !== "found") {
      // Not awaited: the message may stay unanswered, and must not hold up the next restart.
      void this.report(binary);
      return;
    }
    this.output.appendLine(`Starting ${binary.path} lsp`);
    this.client = new LanguageClient(
      "kerncast",
      "kerncast",
      () => {
        this.child = spawn(binary.path, ["lsp"], { cwd: places.folder ?? places.home });
        return Promise.resolve(this.child);
      },
      {
        documentSelector: DOCUMENT_SELECTOR,
        // A function, so that a server restarted after a crash gets the present platform.
        initializationOptions: serverSettings,
        // The server asks again after each change. VS Code's own answer would leave `~` and `${workspaceFolder}` as they are.
        middleware: { workspace: { configuration: ({ items }) => items.map(() => serverSettings()) } },
        outputChannel: this.output,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
      },
    );
    await this.client.start();
  }

  private async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    // A server that crashed or hangs cannot stop cleanly, and that is when a restart is most wanted.
    await client?.dispose().catch((error: unknown) => {
      this.output.appendLine(String(error));
    });
    // The client would end a hung server with a shell script of its own, which a bundle does not hold.
    const child = this.child;
    setTimeout(() => child?.kill("SIGKILL"), EXIT_GRACE_MS).unref();
  }

  private async report(problem: Problem): Promise<void> {
    const message = describeProblem(problem);
    this.output.appendLine(message);
    if (await window.showErrorMessage(message, "Open Setting")) await openBinarySetting();
  }
}
