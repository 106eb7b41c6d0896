import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  build: {
    outDir: "../src/acc/server/dashboard",
    emptyOutDir: true,
    // The page's policy allows no data: URL.
    assetsInlineLimit: 0,
    // One bundle, since it comes from this machine, and an upgrade would take chunks away.
    chunkSizeWarningLimit: 1000,
    cssTarget: ["chrome123", "firefox120", "safari17.5"],
    license: { fileName: "assets/licenses.md" },
    reportCompressedSize: false,
  },
});
