#!/usr/bin/env node
// Runs the binary that npm installed for this system. `loci setup` gives hosts that binary's own path.
const { spawn } = require("node:child_process");

const system = `${process.platform}-${process.arch}`;
let program;
try {
  program = require.resolve(`loci-memory-${system}/bin/${process.platform === "win32" ? "loci.exe" : "loci"}`);
} catch {
  console.error(`error: there is no Loci for ${system} here; install it again without --omit=optional, or build it`);
  process.exit(1);
}

const child = spawn(program, process.argv.slice(2), { stdio: "inherit" });
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  process.on(signal, () => child.kill(signal));
}
child.on("error", (error) => {
  console.error(`error: ${program} did not start (${error.code}); on Linux it needs glibc`);
  process.exit(1);
});
child.on("exit", (code) => process.exit(code ?? 1));
