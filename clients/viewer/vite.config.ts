import { defaultClientConditions, defineConfig } from "vite";

export default defineConfig({
  base: "./",
  // The library is built from its sources, so that one edit needs one build.
  resolve: { conditions: ["sough-source", ...defaultClientConditions] },
  build: { target: "es2022", chunkSizeWarningLimit: 1000 },
});
