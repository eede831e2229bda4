// Prints what Khronos's validator finds in each file named, and exits with 1 on any error or warning.
import { readFile } from "node:fs/promises";
import process from "node:process";

import validator from "gltf-validator";

const WARNING = 1; // Errors are 0; information and hints are more.

for (const path of process.argv.slice(2)) {
  const report = await validator.validateBytes(new Uint8Array(await readFile(path)), { maxIssues: 0 });
  for (const issue of report.issues.messages.filter(({ severity }) => severity <= WARNING).slice(0, 10)) {
    process.stdout.write(`${path}: ${issue.pointer}: ${issue.message}\n`);
    process.exitCode = 1;
  }
}
