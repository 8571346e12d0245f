import { spawn } from "node:child_process";

/**
 * Runs one hook, and resolves to its words for the model. Whatever goes wrong, there are then none.
 * @param {string} event
 * @param {object} input
 * @returns {Promise<string>}
 */
// biome-ignore lint/correctness/noUnusedVariables: the host's script follows it in the same file
async function hook(event, input) {
  try {
    const child = spawn(LOCI.program, ["hook", event, ...LOCI.flags], {
      stdio: ["pipe", "pipe", "ignore"],
      timeout: 60_000,
      windowsHide: true,
    });
    let output = "";
    child.stdout.setEncoding("utf8").on("data", (text) => {
      output += text;
    });
    child.stdin.on("error", () => {}).end(JSON.stringify(input));
    await new Promise((resolve, reject) => child.on("close", resolve).on("error", reject));
    return JSON.parse(output).additionalContext ?? "";
  } catch {
    return "";
  }
}
